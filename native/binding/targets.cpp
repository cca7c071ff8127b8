#include "binding/commands.h"
#include "binding/values.h"
#include "train/charts.h"
#include "train/mean_teacher.h"
#include "train/prototypes.h"
#include "train/soft_labels.h"

namespace acclimate::commands {

Work create_charts(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [scheme = fields.handle<crf::Scheme>("scheme"), temperature = fields.number("temperature"),
          store = fields.handle_or_default<Store>("store")] {
    return handle_reply(std::make_shared<Charts>(scheme, temperature, store));
  };
}

Work build_charts(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [charts = fields.handle<Charts>("charts"), model = fields.handle<Weights>("model"),
          logits = fields.handle<Logits>("logits"), threshold = fields.number("threshold")]() -> Reply {
    return [sizes = charts->build(*model, *logits, threshold)](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("logPaths", typed_array(env, sizes.log_paths));
      result.Set("pairs", typed_array(env, sizes.pairs));
      return result;
    };
  };
}

Work constrain_charts(const Napi::Object& arguments) {
  const Fields fields(arguments);
  const Fields given = fields.object("constraints");
  return [charts = fields.handle<Charts>("charts"), corpus = fields.handle<Corpus>("corpus"),
          sequences = fields.array<int32_t>("sequences"),
          constraints = crf::Constraints{given.array<uint8_t>("sets"), given.array<int32_t>("kinds"),
                                         given.array<int8_t>("joins")}] {
    charts->constrain(*corpus, sequences, constraints);
    return nothing();
  };
}

Work compare_charts(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return
      [charts = fields.handle<Charts>("charts"), other = fields.handle<Charts>("other"),
       corpus = fields.handle<Corpus>("corpus"), sequences = fields.array<int32_t>("sequences")]() -> Reply {
        return [shared = charts->meets(*other, *corpus, sequences)](Napi::Env env) {
          return typed_array(env, shared);
        };
      };
}

Work create_soft_labels(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [outputs = fields.handle<Outputs>("outputs"), sequences = fields.array<int32_t>("sequences"),
          team = fields.handle_or_default<Team>("team"),
          teaching = Teaching{.temperature = fields.number("temperature"),
                              .sharpen = fields.flag("sharpen"),
                              .hard = fields.flag("hard"),
                              .threshold = fields.number("threshold")}] {
    return handle_reply(std::make_shared<SoftLabels>(*outputs, sequences, teaching, *team));
  };
}

Work create_class_labels(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [model = fields.handle<Weights>("model"), corpus = fields.handle<Corpus>("corpus"),
          classes = fields.array<int32_t>("classes"), temperature = fields.number("temperature")] {
    return handle_reply(
        std::make_shared<SoftLabels>(*corpus, classes, model->architecture.labels, temperature));
  };
}

Work count_taught(const Napi::Object& arguments) {
  return [labels = Fields(arguments).handle<SoftLabels>("labels")] {
    return number_reply(labels->taught_units());
  };
}

Work create_mean_teacher(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [model = fields.handle<Weights>("model"), depth = static_cast<int>(fields.integer("frozenDepth")),
          cache = fields.optional_handle<FeatureCache>("cache"), smoothing = fields.number("smoothing"),
          temperature = fields.number("temperature")] {
    return handle_reply(std::make_shared<MeanTeacher>(*model, depth, cache, smoothing, temperature));
  };
}

Work consult_prototypes(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [model = fields.handle<Weights>("model"), cache = fields.handle<FeatureCache>("cache"),
          outputs = fields.handle<Outputs>("outputs"), sequences = fields.array<int32_t>("sequences"),
          team = fields.handle_or_default<Team>("team"),
          settings = MemorySettings{fields.number("share"), fields.integer("most"), fields.flag("filter"),
                                    fields.integer("mostTokens")}]() -> Reply {
    return
        [labels = label_by_prototypes(*model, *cache, *outputs, sequences, settings, *team)](Napi::Env env) {
          Napi::Object result = Napi::Object::New(env);
          result.Set("classes", typed_array(env, labels.classes));
          result.Set("sizes", typed_array(env, labels.sizes));
          return result;
        };
  };
}

}  // namespace acclimate::commands
