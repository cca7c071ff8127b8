// The CRF of crf/ on a GPU, a block for each chain. kernels/chain.h gives the formulas and the layouts.
#pragma once

#include <span>

#include "backend/cuda/cuda.h"
#include "crf/decode.h"

namespace acclimate::gpu {

// [T + 2, T] and [T, T], fp32.
struct MoveScores {
  at::Tensor moves;
  at::Tensor moves_back;
};

// Chains end to end. Rows of `logits` after the last chain are padding.
struct ChainBatch {
  at::Tensor starts;  // [chains + 1] int32
  at::Tensor cuts;    // [chains] int32, or longer
  at::Tensor logits;  // [units, T] fp32
  double inverse_temperature;
};

struct ScanResult {
  at::Tensor forward;  // [units, T], like the next two
  at::Tensor incoming;
  at::Tensor marginals;
  at::Tensor log_partitions;  // [chains] fp64
};

// What the chart loss adds to.
struct ChartSums {
  at::Tensor losses;
  at::Tensor logit_gradient;
  at::Tensor transition_gradient;
  at::Tensor start_gradient;
};

// A scheme on a device. Nothing here waits for the device, and all but the constructor and upload() may be
// part of a graph. Charts are [units, chart_words(T)] int32.
class Crf {
 public:
  Crf(const crf::Scheme& scheme, at::Device device);

  at::Device device() const { return closes_.device(); }
  int64_t words() const;

  // Undefined scores stand for zeros.
  MoveScores score(const at::Tensor& transitions, const at::Tensor& start) const;
  MoveScores upload(const crf::Moves& moves) const;
  // The chains have one temperature.
  ChainBatch upload(std::span<const crf::Chain> chains) const;

  // Over all paths if `charts` is undefined.
  ScanResult scan(const MoveScores& scores, const ChainBatch& chains, const at::Tensor& charts = {}) const;
  // [units] int32
  at::Tensor viterbi(const MoveScores& scores, const ChainBatch& chains) const;
  // `owners` [units] int32 has each unit's chain.
  at::Tensor build_charts(const MoveScores& scores, const ChainBatch& chains, const at::Tensor& owners,
                          double threshold) const;
  // `weight` is one float.
  void add_chart_loss(const MoveScores& scores, const ChainBatch& chains, const at::Tensor& charts,
                      const at::Tensor& weight, const ChartSums& sums) const;
  // `entities` is [4 · count] int32: the chain, the first and last unit in it, and the type.
  at::Tensor weigh_entities(const MoveScores& scores, const ChainBatch& chains,
                            const at::Tensor& entities) const;

 private:
  int tags_;
  at::Tensor opens_;
  at::Tensor follows_;
  at::Tensor closes_;
  at::Tensor joins_;
  at::Tensor types_;
};

}  // namespace acclimate::gpu
