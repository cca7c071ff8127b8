// The CRF of crf/, for many chains at once.
#pragma once

#include <functional>

#include "backend/packed.h"
#include "crf/decode.h"

namespace acclimate {

struct BuiltChart {
  crf::Chart chart;
  double log_paths = 0;
};

// weight · (log Z(all paths) − log Z(the chart's)) for each sequence of a batch, and what it is added to.
struct ChartLoss {
  const Packed& batch;
  at::Tensor logits;  // [units, T]
  at::Tensor transitions;
  at::Tensor start;
  double temperature;
  at::Tensor charts;  // from stage()
  at::Tensor weight;  // one number
  at::Tensor losses;
  at::Tensor logit_gradient;
  at::Tensor transition_gradient;
  at::Tensor start_gradient;
};

// For one scheme, and the charts of one corpus.
class ChainKernels {
 public:
  using ChartOf = std::function<crf::Chart(int32_t sequence)>;
  virtual ~ChainKernels() = default;

  virtual std::vector<std::vector<crf::Entity>> decode(const crf::Moves& moves,
                                                       std::span<const crf::Chain> chains,
                                                       crf::Decoder decoder) = 0;
  // chains[i] is of sequences[i].
  virtual std::vector<BuiltChart> build(const crf::Moves& moves, std::span<const crf::Chain> chains,
                                        double threshold, std::span<const int32_t> sequences) = 0;
  // Drops the device's copies of charts that have changed.
  virtual void forget(std::span<const int32_t> /*sequences*/) {}

  // Readies a batch's charts for add_loss(), in `charts` if that may be part of a graph.
  virtual void stage(const Packed& batch, std::span<const int32_t> sequences, const ChartOf& chart_of,
                     at::Tensor& charts) = 0;
  virtual void add_loss(const ChartLoss& loss) const = 0;
};

}  // namespace acclimate
