#include "binding/commands.h"
#include "binding/values.h"
#include "train/charts.h"
#include "train/mean_teacher.h"
#include "train/soft_labels.h"
#include "train/trainer.h"

namespace acclimate::commands {

Work create_trainer(const Napi::Object& arguments) {
  const Fields fields(arguments);
  const TrainerSettings settings{
      .frozen_depth = static_cast<int>(fields.integer("frozenDepth")),
      .most_tokens = fields.integer("mostTokens"),
      .dropout = fields.flag("dropout"),
      .seed = static_cast<uint32_t>(fields.integer("seed")),
      .precision = fields.chosen_precision("precision"),
      .negligible_loss = fields.number("negligibleLoss"),
      .adam = {.beta1 = fields.has("beta1") ? fields.number("beta1") : AdamSettings().beta1,
               .epsilon = fields.number("epsilon"),
               .weight_decay = fields.number("weightDecay"),
               .clip_norm = fields.number("clipNorm")},
  };
  return
      [model = fields.handle<Weights>("model"), corpus = fields.handle<Corpus>("corpus"),
       cache = fields.optional_handle<FeatureCache>("cache"), team = fields.handle_or_default<Team>("team"),
       settings] { return handle_reply(std::make_shared<Trainer>(*model, corpus, cache, settings, team)); };
}

Work student(const Napi::Object& arguments) {
  return
      [trainer = Fields(arguments).handle<Trainer>("trainer")] { return handle_reply(trainer->student()); };
}

Work step(const Napi::Object& arguments) {
  const Fields fields(arguments);
  const auto read_term = [](const Napi::Value& value) {
    const Fields term(value);
    const double weight = term.number("weight");
    if (term.has("charts")) return WeightedTerm{term.handle<Charts>("charts"), weight};
    if (term.has("labels")) return WeightedTerm{term.handle<SoftLabels>("labels"), weight};
    return WeightedTerm{term.handle<MeanTeacher>("teacher"), weight};
  };
  std::vector<int32_t> sequences = fields.array<int32_t>("sequences");
  const int64_t batch_size = fields.has("batchSize") ? fields.integer("batchSize") : std::ssize(sequences);
  return [trainer = fields.handle<Trainer>("trainer"), sequences = std::move(sequences), batch_size,
          terms = fields.list("terms", read_term), learning_rate = fields.number("learningRate")]() -> Reply {
    return [step = trainer->step(sequences, batch_size, terms, learning_rate)](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("loss", step.loss);
      result.Set("seconds", step.seconds);
      result.Set("lossSeconds", step.loss_seconds);
      result.Set("skippedTokens", step.skipped_tokens);
      return result;
    };
  };
}

Work drain(const Napi::Object& arguments) {
  return [trainer = Fields(arguments).handle<Trainer>("trainer")]() -> Reply {
    return [history = trainer->drain()](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("losses", typed_array(env, history.losses));
      result.Set("mostTokens", history.most_tokens);
      result.Set("overflows", history.overflows);
      result.Set("captures", history.captures);
      result.Set("replays", history.replays);
      return result;
    };
  };
}

}  // namespace acclimate::commands
