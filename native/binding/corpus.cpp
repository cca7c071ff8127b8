#include "binding/commands.h"
#include "binding/values.h"
#include "infer/outputs.h"

namespace acclimate::commands {

Work create_store(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [budgets = Budgets{
              .table_bytes = fields.integer("tableBytes"),
              .feature_bytes =
                  fields.has("featureBytes") ? std::optional(fields.integer("featureBytes")) : std::nullopt,
              .disk_bytes = fields.integer("diskBytes"),
              .strict = fields.flag("strict"),
              .folder = fields.text("folder")}] { return handle_reply(std::make_shared<Store>(budgets)); };
}

Work measure_store(const Napi::Object& arguments) {
  return [store = Fields(arguments).handle<Store>("store")] { return number_reply(store->spilled_bytes()); };
}

Work create_corpus(const Napi::Object& arguments) {
  return [store = Fields(arguments).handle_or_default<Store>("store")] {
    return handle_reply(std::make_shared<Corpus>(store));
  };
}

Work extend_corpus(const Napi::Object& arguments) {
  const Fields fields(arguments);
  const Fields sequences = fields.object("sequences");
  return [corpus = fields.handle<Corpus>("corpus"),
          columns = SequenceColumns{.tokens = sequences.array<int32_t>("tokens"),
                                    .token_counts = sequences.array<int32_t>("tokenCounts"),
                                    .unit_rows = sequences.array<int32_t>("unitRows"),
                                    .unit_counts = sequences.array<int32_t>("unitCounts"),
                                    .continues = sequences.array<uint8_t>("continues")}] {
    corpus->append(columns);
    return nothing();
  };
}

Work create_cache(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return
      [depth = static_cast<int>(fields.integer("depth")), bytes = fields.integer("bytes"),
       precision = fields.chosen_precision("precision"), store = fields.handle_or_default<Store>("store")] {
        return handle_reply(std::make_shared<FeatureCache>(depth, bytes, precision, store));
      };
}

Work create_outputs(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [model = fields.handle<Weights>("model"), corpus = fields.handle<Corpus>("corpus")] {
    return handle_reply(std::make_shared<Outputs>(corpus, model->architecture.labels));
  };
}

Work keep_logits(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [outputs = fields.handle<Outputs>("outputs"), logits = fields.handle<Logits>("logits")] {
    outputs->keep(*logits);
    return nothing();
  };
}

Work fetch_logits(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [outputs = fields.handle<Outputs>("outputs"), sequences = fields.array<int32_t>("sequences")] {
    return handle_reply(std::make_shared<Logits>(outputs->fetch(sequences)));
  };
}

Work complete_outputs(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [outputs = fields.handle<Outputs>("outputs"), team = fields.handle<Team>("team")] {
    outputs->complete(*team);
    return nothing();
  };
}

}  // namespace acclimate::commands
