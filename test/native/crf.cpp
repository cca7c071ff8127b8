// Every quantity of the CRF on given scores, so that tests can hold each against enumeration and
// torch-struct; and the time that a GPU's loss takes.
#include <chrono>
#include <map>

#include "backend/cuda/chains.h"
#include "binding/command.h"
#include "crf/chart.h"
#include "crf/decode.h"
#include "crf/posterior.h"

#ifdef ACCLIMATE_CUDA
#include <c10/cuda/CUDACachingAllocator.h>
#endif

namespace acclimate {
namespace {

using Quantities = std::map<std::string, std::vector<double>>;

constexpr std::array kDecoders = {crf::Decoder::kViterbi, crf::Decoder::kArgmax};

void add_entities(crf::Decoder decoder, const std::vector<crf::Entity>& entities, Quantities& out) {
  std::vector<double>& found = out[decoder == crf::Decoder::kViterbi ? "entities" : "argmaxEntities"];
  for (const crf::Entity& entity : entities) {
    found.insert(found.end(), {1.0 * entity.first, 1.0 * entity.last, 1.0 * entity.type, entity.probability});
  }
}

void add_edges(const crf::Chart& chart, Quantities& out) {
  std::vector<double>& edges = out["chart"];
  for (int unit = 0; unit < chart.length(); ++unit) {
    for (const crf::Edge edge : chart.into(unit))
      edges.insert(edges.end(), {1.0 * unit, 1.0 * edge.from, 1.0 * edge.to});
  }
}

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
  for (const crf::Decoder decoder : kDecoders) add_entities(decoder, crf::decode(moves, chain, decoder), out);
}

void add_chart(const crf::Moves& moves, const crf::Chain& chain, const crf::Chart& chart, Quantities& out) {
  add_edges(chart, out);
  out["logPaths"] = {crf::log_path_count(crf::Moves(moves.scheme(), nullptr, nullptr), chain, chart)};
  std::vector<float> logit_gradient(static_cast<size_t>(chain.length) * moves.tags());
  std::vector<double> move_gradient(static_cast<size_t>(moves.states()) * moves.tags());
  out["loss"] = {crf::chart_loss(moves, chain, chart, 1, logit_gradient.data(), move_gradient.data())};
  out["logitGradient"].assign(logit_gradient.begin(), logit_gradient.end());
  out["moveGradient"] = move_gradient;
}

std::vector<double> numbers(const at::Tensor& tensor) {
  const at::Tensor host = tensor.to(at::kCPU, at::kDouble).contiguous();
  return {host.const_data_ptr<double>(), host.const_data_ptr<double>() + host.numel()};
}

gpu::ChartSums zero_sums(const gpu::ChainBatch& batch, const at::Tensor& move_gradient) {
  const int64_t tags = batch.logits.size(1);
  return {batch.logits.new_zeros({batch.cuts.numel()}), batch.logits.new_zeros(batch.logits.sizes()),
          move_gradient.narrow(0, 0, tags), move_gradient[tags]};
}

// All but the pairs' marginals, which a GPU never stores, and the gradient of the moves out of a cut.
Quantities on_gpu(at::Device device, const crf::Moves& moves, const crf::Chain& chain,
                  const crf::Chain& source, double threshold) {
  Quantities out;
  const gpu::Crf crf(moves.scheme(), device);
  gpu::CudaChains kernels(moves.scheme(), device);
  const gpu::MoveScores scores = crf.upload(moves);
  const gpu::ChainBatch batch = crf.upload({&chain, 1});
  const gpu::ScanResult scan = crf.scan(scores, batch);
  out["logPartition"] = numbers(scan.log_partitions);
  out["marginals"] = numbers(scan.marginals);
  out["path"] = numbers(crf.viterbi(scores, batch));
  for (const crf::Decoder decoder : kDecoders) {
    add_entities(decoder, kernels.decode(moves, {&chain, 1}, decoder)[0], out);
  }
  const BuiltChart built = kernels.build(moves, {&source, 1}, threshold, std::array{0})[0];
  add_edges(built.chart, out);
  out["logPaths"] = {built.log_paths};
  at::Tensor charts;
  Packed packed;
  packed.shape.units = chain.length;
  // As another sequence, so that the chart comes back from the host.
  kernels.stage(packed, std::array{1}, [&](int32_t) { return built.chart; }, charts);
  const at::Tensor move_gradient = batch.logits.new_zeros({moves.tags() + 1, moves.tags()});
  const gpu::ChartSums sums = zero_sums(batch, move_gradient);
  crf.add_chart_loss(scores, batch, charts, batch.logits.new_ones({}), sums);
  out["loss"] = numbers(sums.losses);
  out["logitGradient"] = numbers(sums.logit_gradient);
  out["moveGradient"] = numbers(move_gradient);
  return out;
}

const Command kInspectCrf("inspectCrf", [](const Fields& fields) {
  return [scheme = std::make_shared<crf::Scheme>(fields.object("scheme").scheme()),
          logits = fields.array<float>("logits"), source = fields.array<float>("sourceLogits"),
          transitions = fields.array<float>("transitions"), start = fields.array<float>("start"),
          temperature = fields.number("temperature"), threshold = fields.number("threshold"),
          cut_before = fields.flag("cutBefore"), cut_after = fields.flag("cutAfter"),
          device = fields.has("device") ? fields.text("device") : "cpu"] {
    const size_t tags = scheme->tags;
    require(source.size() == logits.size() && transitions.size() == tags * tags && start.size() == tags,
            "scores for the scheme's tags");
    const crf::Moves moves(*scheme, transitions.data(), start.data());
    const crf::Chain chain{logits.data(), static_cast<int>(logits.size() / tags), 1 / temperature, cut_before,
                           cut_after};
    crf::Chain source_chain = chain;
    source_chain.logits = source.data();
    Quantities quantities;
    if (!Backend::on(at::Device(device)).waits()) {
      quantities = on_gpu(at::Device(device), moves, chain, source_chain, threshold);
    } else {
      add_posterior(moves, chain, quantities);
      add_chart(moves, chain, crf::build_chart(moves, source_chain, threshold), quantities);
    }
    Record result;
    for (const auto& [name, values] : quantities) result(name, values);
    return result;
  };
});

// The most bytes that a GPU's tensors take during the work, beyond what they took before it.
int64_t peak_growth([[maybe_unused]] at::Device device, const std::function<void()>& work) {
#ifdef ACCLIMATE_CUDA
  if (device.is_cuda()) {
    namespace allocator = c10::cuda::CUDACachingAllocator;
    const auto taken = [&] { return allocator::getDeviceStats(device.index()).allocated_bytes[0]; };
    const int64_t before = taken().current;
    allocator::resetPeakStats(device.index());
    work();
    return taken().peak - before;
  }
#endif
  work();
  return 0;
}

const Command kTimeCrf("timeCrf", [](const Fields& fields) {
  return [scheme = std::make_shared<crf::Scheme>(fields.object("scheme").scheme()),
          name = fields.text("device"), logits = fields.array<float>("logits"),
          length = static_cast<int>(fields.integer("length")), threshold = fields.number("threshold"),
          repeats = fields.integer("repeats")] {
    const size_t size = static_cast<size_t>(length) * scheme->tags;
    require(length > 0 && !logits.empty() && logits.size() % size == 0, "chains of one length");
    std::vector<crf::Chain> chains;
    std::vector<int32_t> owners;
    for (size_t first = 0; first < logits.size(); first += size) {
      owners.insert(owners.end(), length, static_cast<int32_t>(chains.size()));
      chains.push_back({&logits[first], length, 1});
    }
    const at::Device device(name);
    const gpu::Crf crf(*scheme, device);
    const gpu::ChainBatch batch = crf.upload(chains);
    const at::Tensor charts =
        crf.build_charts(crf.score({}, {}), batch, gpu::uploaded(device, owners), threshold);
    const at::Tensor weight = batch.logits.new_full({}, 1.0 / static_cast<double>(repeats * chains.size()));
    Record result;
    const int64_t peak = peak_growth(device, [&] {
      const gpu::ChartSums sums = zero_sums(batch, batch.logits.new_zeros({scheme->tags + 1, scheme->tags}));
      numbers(weight);  // reading a value waits for the device
      const auto start = std::chrono::steady_clock::now();
      for (int64_t turn = 0; turn < repeats; ++turn)
        crf.add_chart_loss(crf.score({}, {}), batch, charts, weight, sums);
      result("loss", numbers(sums.losses.sum())[0]);
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
      result("seconds", elapsed.count() / static_cast<double>(repeats));
    });
    return result("peakBytes", peak);
  };
});

}  // namespace
}  // namespace acclimate
