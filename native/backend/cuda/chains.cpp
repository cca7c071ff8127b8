#include "backend/cuda/chains.h"

#include "backend/cuda/kernels/chain.h"
#include "core/interrupt.h"

namespace acclimate::gpu {
namespace {

// Calls work(first, part) on runs of chains that take at most about 128 MB. A longer chain runs alone.
template <typename Work>
void in_parts(std::span<const crf::Chain> chains, int64_t floats_for_a_unit, const Work& work) {
  const int64_t most_units = (int64_t{1} << 25) / floats_for_a_unit;
  for (size_t begin = 0, end = 0; begin < chains.size(); begin = end) {
    allow_interrupt();
    int64_t units = chains[end++].length;
    while (end < chains.size() && (units += chains[end].length) <= most_units) ++end;
    work(begin, chains.subspan(begin, end - begin));
  }
}

crf::Chart read_chart(const crf::Moves& moves, const crf::Chain& chain, const int32_t* words) {
  const int tags = moves.tags();
  crf::Chart chart;
  for (int unit = 0; unit < chain.length; ++unit) {
    for (int word = 0; word < chart_words(tags); ++word) {
      for (auto bits = static_cast<uint32_t>(*words++); bits != 0; bits &= bits - 1) {
        const int at = 32 * word + std::countr_zero(bits);
        const int from = unit == 0 ? moves.origin(chain) : at / tags;
        chart.edges.push_back({static_cast<uint16_t>(from), static_cast<uint16_t>(at % tags)});
      }
    }
    chart.offsets.push_back(static_cast<uint32_t>(chart.edges.size()));
  }
  chart.edges.shrink_to_fit();
  return chart;
}

// Appends the chart in the device's layout.
void write_chart(const crf::Chart& chart, int tags, std::vector<int32_t>& words) {
  for (int unit = 0; unit < chart.length(); ++unit) {
    const size_t first = words.size();
    words.resize(first + chart_words(tags));
    for (const crf::Edge edge : chart.into(unit)) {
      const int at = (unit == 0 ? 0 : edge.from * tags) + edge.to;
      words[first + at / 32] |= static_cast<int32_t>(1U << (at % 32));
    }
  }
}

}  // namespace

std::unique_ptr<ChainKernels> CudaBackend::chains(const crf::Scheme& scheme) const {
  return std::make_unique<CudaChains>(scheme, device());
}

void CudaChains::stage(const Packed& batch, std::span<const int32_t> sequences, const ChartOf& chart_of,
                       at::Tensor& charts) {
  if (!charts.defined()) charts = scratch(crf_.device(), {batch.shape.units * crf_.words()}, at::kInt);
  resident_.gather(
      sequences, [&](int32_t sequence, auto& words) { write_chart(chart_of(sequence), tags_, words); },
      charts);
}

void CudaChains::add_loss(const ChartLoss& loss) const {
  crf_.add_chart_loss(crf_.score(loss.transitions, loss.start),
                      {loss.batch.unit_starts, loss.batch.cuts, loss.logits, 1 / loss.temperature},
                      loss.charts, loss.weight,
                      {loss.losses, loss.logit_gradient, loss.transition_gradient, loss.start_gradient});
}

std::vector<BuiltChart> CudaChains::build(const crf::Moves& moves, std::span<const crf::Chain> chains,
                                          double threshold, std::span<const int32_t> sequences) {
  const MoveScores scores = crf_.upload(moves);
  const MoveScores unscored = crf_.score({}, {});
  std::vector<BuiltChart> built;
  in_parts(chains, 4 * moves.tags() + crf_.words(), [&](size_t first, std::span<const crf::Chain> part) {
    std::vector<int32_t> owners;
    std::vector<int64_t> offsets = {0};
    for (int32_t i = 0; i < std::ssize(part); ++i) {
      owners.insert(owners.end(), part[i].length, i);
      offsets.push_back(std::ssize(owners) * crf_.words());
    }
    ChainBatch batch = crf_.upload(part);
    const at::Tensor charts = crf_.build_charts(scores, batch, uploaded(crf_.device(), owners), threshold);
    resident_.keep(sequences.subspan(first, part.size()), offsets, charts.view(-1));
    batch.inverse_temperature = 0;
    const at::Tensor log_paths = crf_.scan(unscored, batch, charts).log_partitions.cpu();
    const at::Tensor words = charts.cpu();
    for (size_t i = 0; i < part.size(); ++i) {
      built.push_back({read_chart(moves, part[i], words.const_data_ptr<int32_t>() + offsets[i]),
                       log_paths.const_data_ptr<double>()[i]});
    }
  });
  return built;
}

std::vector<std::vector<crf::Entity>> CudaChains::decode(const crf::Moves& moves,
                                                         std::span<const crf::Chain> chains,
                                                         crf::Decoder decoder) {
  const MoveScores scores = crf_.upload(moves);
  std::vector<std::vector<crf::Entity>> found(chains.size());
  in_parts(chains, 6 * moves.tags(), [&](size_t first, std::span<const crf::Chain> part) {
    const ChainBatch batch = crf_.upload(part);
    const at::Tensor paths = (decoder == crf::Decoder::kViterbi ? crf_.viterbi(scores, batch)
                                                                : batch.logits.argmax(1).to(at::kInt))
                                 .cpu();
    const auto* path = paths.const_data_ptr<int32_t>();
    std::vector<int32_t> listed;
    for (int32_t i = 0; i < std::ssize(part); path += part[i++].length) {
      found[first + i] = crf::entities_of(moves.scheme(), {path, path + part[i].length});
      for (const crf::Entity& entity : found[first + i]) {
        listed.insert(listed.end(), {i, entity.first, entity.last, entity.type});
      }
    }
    if (listed.empty()) return;
    const at::Tensor probabilities =
        crf_.weigh_entities(scores, batch, uploaded(crf_.device(), listed)).cpu();
    const auto* probability = probabilities.const_data_ptr<float>();
    for (size_t i = 0; i < part.size(); ++i) {
      for (crf::Entity& entity : found[first + i]) entity.probability = *probability++;
    }
  });
  return found;
}

}  // namespace acclimate::gpu
