// Where a run keeps its text, features and logits.
#include "binding/command.h"
#include "infer/outputs.h"

namespace acclimate {
namespace {

const Command kCreateStore("createStore", [](const Fields& given) {
  const Budgets budgets{
      given.integer("tableBytes"),
      given.has("featureBytes") ? std::optional(given.integer("featureBytes")) : std::nullopt,
      given.integer("diskBytes"), given.flag("strict"), given.text("folder")};
  return [budgets] { return std::make_shared<Store>(budgets); };
});

const Command kMeasureStore("measureStore", [](const Fields& given) {
  return [store = given.handle_or_default<Store>("store")] { return store->spilled_bytes(); };
});

const Command kCreateCorpus("createCorpus", [](const Fields& given) {
  return [store = given.handle_or_default<Store>("store")] { return std::make_shared<Corpus>(store); };
});

const Command kExtendCorpus("extendCorpus", [](const Fields& given) {
  const Fields from = given.object("sequences");
  return [corpus = given.handle<Corpus>("corpus"),
          columns = SequenceColumns{from.array<int32_t>("tokens"), from.array<int32_t>("tokenCounts"),
                                    from.array<int32_t>("unitRows"), from.array<int32_t>("unitCounts"),
                                    from.array<uint8_t>("continues")}] { corpus->append(columns); };
});

const Command kCreateCache("createCache", [](const Fields& given) {
  return [depth = given.small("depth"), bytes = given.integer("bytes"), precision = given.precision(),
          store = given.handle_or_default<Store>("store")] {
    return std::make_shared<FeatureCache>(depth, bytes, precision, store);
  };
});

const Command kCreateOutputs("createOutputs", [](const Fields& given) {
  return [model = given.handle<Weights>("model"), corpus = given.handle<Corpus>("corpus")] {
    return std::make_shared<Outputs>(corpus, model->architecture);
  };
});

const Command kKeepLogits("keepLogits", [](const Fields& given) {
  return [outputs = given.handle<Outputs>("outputs"), logits = given.handle<Logits>("logits")] {
    outputs->keep(*logits);
  };
});

const Command kFetchLogits("fetchLogits", [](const Fields& given) {
  return [outputs = given.handle<Outputs>("outputs"), sequences = given.array<int32_t>("sequences")] {
    return std::make_shared<Logits>(outputs->fetch(sequences));
  };
});

const Command kCompleteOutputs("completeOutputs", [](const Fields& given) {
  return [outputs = given.handle<Outputs>("outputs"), team = given.handle_or_default<Team>("team")] {
    outputs->complete(*team);
  };
});

}  // namespace
}  // namespace acclimate
