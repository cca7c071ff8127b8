#include "binding/command.h"
#include "infer/entities.h"

namespace acclimate {
namespace {

const Command kCreateScheme("createScheme", [](const Fields& given) {
  return [scheme = std::make_shared<crf::Scheme>(given.scheme())] {
    scheme->check();
    return scheme;
  };
});

const Command kEncode("encode", [](const Fields& given) {
  return [model = given.handle<Weights>("model"), corpus = given.handle<Corpus>("corpus"),
          sequences = given.array<int32_t>("sequences"), cache = given.optional_handle<FeatureCache>("cache"),
          most_tokens = given.integer("mostTokens"), precision = given.precision()] {
    return std::make_shared<Logits>(
        compute_logits(*model, corpus, sequences, cache.get(), most_tokens, precision));
  };
});

const Command kDecode("decode", [](const Fields& given) {
  const crf::Decoder decoder =
      given.text("decoder") == "argmax" ? crf::Decoder::kArgmax : crf::Decoder::kViterbi;
  return [models = given.handles<Weights>("models"), logits = given.handles<Logits>("logits"),
          scheme = given.handle<crf::Scheme>("scheme"), temperature = given.number("temperature"), decoder] {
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
    return Record()("firsts", firsts)("lasts", lasts)("types", types)("scores", scores);
  };
});

}  // namespace
}  // namespace acclimate
