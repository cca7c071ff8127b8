#include "binding/commands.h"
#include "binding/values.h"
#include "infer/entities.h"

namespace acclimate::commands {

Work create_scheme(const Napi::Object& arguments) {
  const Fields fields(arguments);
  auto scheme = std::make_shared<crf::Scheme>(crf::Scheme{.tags = static_cast<int>(fields.integer("tags")),
                                                          .opens = fields.array<uint8_t>("opens"),
                                                          .follows = fields.array<uint8_t>("follows"),
                                                          .closes = fields.array<uint8_t>("closes"),
                                                          .joins = fields.array<uint8_t>("joins"),
                                                          .types = fields.array<int32_t>("types")});
  return [scheme] {
    scheme->check();
    return handle_reply(scheme);
  };
}

Work encode(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return
      [model = fields.handle<Weights>("model"), corpus = fields.handle<Corpus>("corpus"),
       sequences = fields.array<int32_t>("sequences"), cache = fields.optional_handle<FeatureCache>("cache"),
       most_tokens = fields.integer("mostTokens"), precision = fields.chosen_precision("precision")] {
        return handle_reply(std::make_shared<Logits>(
            compute_logits(*model, corpus, sequences, cache.get(), most_tokens, precision)));
      };
}

Work decode(const Napi::Object& arguments) {
  const Fields fields(arguments);
  const crf::Decoder decoder =
      fields.text("decoder") == "argmax" ? crf::Decoder::kArgmax : crf::Decoder::kViterbi;
  return [models = fields.handles<Weights>("models"), scheme = fields.handle<crf::Scheme>("scheme"),
          logits = fields.handles<Logits>("logits"), temperature = fields.number("temperature"),
          decoder]() -> Reply {
    std::vector<int32_t> firsts;
    std::vector<int32_t> lasts;
    std::vector<int32_t> types;
    std::vector<double> scores;
    const crf::Moves moves = mean_moves(models, *scheme);
    for (const crf::Entity& entity :
         find_entities(moves, mean_logits(logits), temperature, decoder, models[0]->device)) {
      firsts.push_back(entity.first);
      lasts.push_back(entity.last);
      types.push_back(entity.type);
      scores.push_back(entity.probability);
    }
    return [=](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("firsts", typed_array(env, firsts));
      result.Set("lasts", typed_array(env, lasts));
      result.Set("types", typed_array(env, types));
      result.Set("scores", typed_array(env, scores));
      return result;
    };
  };
}

}  // namespace acclimate::commands
