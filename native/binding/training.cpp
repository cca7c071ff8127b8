#include "binding/command.h"
#include "train/charts.h"
#include "train/mean_teacher.h"
#include "train/soft_labels.h"
#include "train/trainer.h"

namespace acclimate {
namespace {

const Command kCreateTrainer("createTrainer", [](const Fields& given) {
  const TrainerSettings settings{
      .frozen_depth = given.small("frozenDepth"),
      .most_tokens = given.integer("mostTokens"),
      .dropout = given.flag("dropout"),
      .seed = static_cast<uint32_t>(given.integer("seed")),
      .precision = given.precision(),
      .negligible_loss = given.number("negligibleLoss"),
      .adam = {.beta1 = given.number("beta1", AdamSettings().beta1),
               .epsilon = given.number("epsilon"),
               .weight_decay = given.number("weightDecay"),
               .clip_norm = given.number("clipNorm"),
               .head_rate = given.number("headRate", 1)},
  };
  return [model = given.handle<Weights>("model"), corpus = given.handle<Corpus>("corpus"),
          cache = given.optional_handle<FeatureCache>("cache"), team = given.handle_or_default<Team>("team"),
          settings] { return std::make_shared<Trainer>(*model, corpus, cache, settings, team); };
});

const Command kStudent("student", [](const Fields& given) {
  return [trainer = given.handle<Trainer>("trainer")] { return trainer->student(); };
});

WeightedTerm read_term(const Napi::Value& value) {
  const Fields term(value);
  if (term.has("charts")) return {term.handle<Charts>("charts"), term.number("weight")};
  if (term.has("labels")) return {term.handle<SoftLabels>("labels"), term.number("weight")};
  return {term.handle<MeanTeacher>("teacher"), term.number("weight")};
}

const Command kStep("step", [](const Fields& given) {
  return [trainer = given.handle<Trainer>("trainer"), sequences = given.array<int32_t>("sequences"),
          size = given.small("batchSize"), terms = given.list("terms", read_term),
          rate = given.number("learningRate")] {
    const StepResult step = trainer->step(sequences, size > 0 ? size : std::ssize(sequences), terms, rate);
    return Record()("loss", step.loss)("seconds", step.seconds)("lossSeconds", step.loss_seconds)(
        "skippedTokens", step.skipped_tokens);
  };
});

const Command kDrain("drain", [](const Fields& given) {
  return [trainer = given.handle<Trainer>("trainer")] {
    const auto [losses, most_tokens, overflows, captures, replays] = trainer->drain();
    return Record()("losses", losses)("mostTokens", most_tokens)("overflows", overflows)(
        "captures", captures)("replays", replays);
  };
});

}  // namespace
}  // namespace acclimate
