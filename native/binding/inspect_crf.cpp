// Every quantity of the CRF on given scores, so that tests can hold each against enumeration and
// torch-struct.
#include <map>

#include "binding/commands.h"
#include "binding/values.h"
#include "crf/chart.h"
#include "crf/decode.h"
#include "crf/posterior.h"

namespace acclimate::commands {
namespace {

using Quantities = std::map<std::string, std::vector<double>>;

void add_posterior(const crf::Moves& moves, const crf::Chain& chain, Quantities& out) {
  const crf::Posterior posterior(moves, chain);
  const int tags = moves.tags();
  out["logPartition"] = {posterior.log_partition()};
  std::vector<double>& marginals = out["marginals"];
  std::vector<double>& pairs = out["pairs"];
  for (int unit = 0; unit < chain.length; ++unit) {
    marginals.insert(marginals.end(), posterior.marginals(unit), posterior.marginals(unit) + tags);
    for (int at = 0; at < tags * tags && unit > 0; ++at)
      pairs.push_back(posterior.pair(unit, at / tags, at % tags));
  }
  const std::vector<int32_t> path = crf::viterbi(moves, chain);
  out["path"].assign(path.begin(), path.end());
  for (const crf::Decoder decoder : {crf::Decoder::kViterbi, crf::Decoder::kArgmax}) {
    std::vector<double>& found = out[decoder == crf::Decoder::kViterbi ? "entities" : "argmaxEntities"];
    for (const crf::Entity& entity : crf::decode(moves, chain, decoder)) {
      found.insert(found.end(),
                   {1.0 * entity.first, 1.0 * entity.last, 1.0 * entity.type, entity.probability});
    }
  }
}

void add_chart(const crf::Moves& moves, const crf::Chain& chain, const crf::Chart& chart, Quantities& out) {
  std::vector<double>& edges = out["chart"];
  for (int unit = 0; unit < chain.length; ++unit) {
    for (const crf::Edge edge : chart.into(unit))
      edges.insert(edges.end(), {1.0 * unit, 1.0 * edge.from, 1.0 * edge.to});
  }
  out["logPaths"] = {crf::log_path_count(crf::Moves(moves.scheme(), nullptr, nullptr), chain, chart)};
  std::vector<float> logit_gradient(static_cast<size_t>(chain.length) * moves.tags());
  std::vector<double> move_gradient(static_cast<size_t>(moves.states()) * moves.tags());
  out["loss"] = {crf::chart_loss(moves, chain, chart, 1, logit_gradient.data(), move_gradient.data())};
  out["logitGradient"].assign(logit_gradient.begin(), logit_gradient.end());
  out["moveGradient"] = move_gradient;
}

}  // namespace

Work inspect_crf(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [scheme = fields.handle<crf::Scheme>("scheme"), logits = fields.array<float>("logits"),
          source = fields.array<float>("sourceLogits"), transitions = fields.array<float>("transitions"),
          start = fields.array<float>("start"), temperature = fields.number("temperature"),
          threshold = fields.number("threshold"), cut_before = fields.flag("cutBefore"),
          cut_after = fields.flag("cutAfter")]() -> Reply {
    const size_t tags = scheme->tags;
    require(source.size() == logits.size() && transitions.size() == tags * tags && start.size() == tags,
            "scores for the scheme's tags");
    const crf::Moves moves(*scheme, transitions.data(), start.data());
    const crf::Chain chain{logits.data(), static_cast<int>(logits.size() / tags), 1 / temperature, cut_before,
                           cut_after};
    crf::Chain source_chain = chain;
    source_chain.logits = source.data();
    Quantities quantities;
    add_posterior(moves, chain, quantities);
    add_chart(moves, chain, crf::build_chart(moves, source_chain, threshold), quantities);
    return [quantities](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      for (const auto& [name, values] : quantities) result.Set(name, typed_array(env, values));
      return result;
    };
  };
}

}  // namespace acclimate::commands
