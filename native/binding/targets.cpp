// The terms of a loss.
#include "binding/command.h"
#include "train/charts.h"
#include "train/mean_teacher.h"
#include "train/prototypes.h"
#include "train/soft_labels.h"

namespace acclimate {
namespace {

const Command kCreateCharts("createCharts", [](const Fields& given) {
  return [scheme = given.handle<crf::Scheme>("scheme"), temperature = given.number("temperature"),
          store = given.handle_or_default<Store>("store")] {
    return std::make_shared<Charts>(scheme, temperature, store);
  };
});

const Command kBuildCharts("buildCharts", [](const Fields& given) {
  return [charts = given.handle<Charts>("charts"), model = given.handle<Weights>("model"),
          logits = given.handle<Logits>("logits"), threshold = given.number("threshold")] {
    const ChartSizes sizes = charts->build(model, *logits, threshold);
    return Record()("logPaths", sizes.log_paths)("pairs", sizes.pairs);
  };
});

const Command kConstrainCharts("constrainCharts", [](const Fields& given) {
  const Fields from = given.object("constraints");
  return [charts = given.handle<Charts>("charts"), corpus = given.handle<Corpus>("corpus"),
          sequences = given.array<int32_t>("sequences"),
          rules = crf::Constraints{from.array<uint8_t>("sets"), from.array<int32_t>("kinds"),
                                   from.array<int8_t>("joins")}] {
    charts->constrain(*corpus, sequences, rules);
  };
});

const Command kCompareCharts("compareCharts", [](const Fields& given) {
  return [charts = given.handle<Charts>("charts"), other = given.handle<Charts>("other"),
          corpus = given.handle<Corpus>("corpus"), sequences = given.array<int32_t>("sequences")] {
    return charts->meets(*other, *corpus, sequences);
  };
});

const Command kCreateSoftLabels("createSoftLabels", [](const Fields& given) {
  const Teaching teaching{given.number("temperature"), given.flag("sharpen"), given.flag("hard"),
                          given.number("threshold")};
  return [outputs = given.handle<Outputs>("outputs"), sequences = given.array<int32_t>("sequences"),
          team = given.handle_or_default<Team>("team"),
          teaching] { return std::make_shared<SoftLabels>(*outputs, sequences, teaching, *team); };
});

const Command kCreateClassLabels("createClassLabels", [](const Fields& given) {
  return [model = given.handle<Weights>("model"), corpus = given.handle<Corpus>("corpus"),
          classes = given.array<int32_t>("classes"), temperature = given.number("temperature")] {
    return std::make_shared<SoftLabels>(*model->architecture, *corpus, classes, temperature);
  };
});

const Command kCountTaught("countTaught", [](const Fields& given) {
  return [labels = given.handle<SoftLabels>("labels")] { return labels->taught_units(); };
});

const Command kCreateMeanTeacher("createMeanTeacher", [](const Fields& given) {
  return [model = given.handle<Weights>("model"), depth = given.small("frozenDepth"),
          cache = given.optional_handle<FeatureCache>("cache"), smoothing = given.number("smoothing"),
          temperature = given.number("temperature")] {
    return std::make_shared<MeanTeacher>(*model, depth, cache, smoothing, temperature);
  };
});

const Command kConsultPrototypes("consultPrototypes", [](const Fields& given) {
  const MemorySettings settings{given.number("share"), given.integer("most"), given.flag("filter"),
                                given.integer("mostTokens")};
  return [model = given.handle<Weights>("model"), cache = given.handle<FeatureCache>("cache"),
          outputs = given.handle<Outputs>("outputs"), sequences = given.array<int32_t>("sequences"),
          team = given.handle_or_default<Team>("team"), settings] {
    const auto labels = label_by_prototypes(*model, *cache, *outputs, sequences, settings, *team);
    return Record()("classes", labels.classes)("sizes", labels.sizes);
  };
});

}  // namespace
}  // namespace acclimate
