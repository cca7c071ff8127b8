#pragma once

#include <map>
#include <memory>
#include <vector>

#include "crf/constraints.h"
#include "infer/logits.h"
#include "store/records.h"
#include "train/loss_term.h"

namespace acclimate {

struct ChartSizes {
  std::vector<double> log_paths;  // for each sequence
  std::vector<int32_t> pairs;     // for each sequence, over all of its units
};

// A chart for each sequence of a corpus, and the loss under them: log Z(all paths) − log Z(the chart's).
class Charts final : public LossTerm {
 public:
  Charts(std::shared_ptr<const crf::Scheme> scheme, double temperature, const std::shared_ptr<Store>& store)
      : scheme_(std::move(scheme)), temperature_(temperature), charts_(store) {}

  // Charts the sequences of `logits`, which `weights` gave.
  ChartSizes build(const std::shared_ptr<Weights>& weights, const Logits& logits, double threshold);

  // Charts the paths that obey `rules`, which covers the units of `sequences` in order.
  void constrain(const Corpus& corpus, std::span<const int32_t> sequences, const crf::Constraints& rules);
  // For each sequence: whether its chart shares a path with its chart in `other`.
  std::vector<uint8_t> meets(const Charts& other, const Corpus& corpus,
                             std::span<const int32_t> sequences) const;

  void stage(const Weights& weights, const Batch& batch, at::Tensor& staged) override;
  void add(const LossInputs& inputs) const override;

 private:
  void keep(int32_t sequence, const crf::Chart& chart);
  crf::Chart of(const Corpus& corpus, int32_t sequence) const;
  ChainKernels& kernels_of(const Backend& backend);

  std::shared_ptr<const crf::Scheme> scheme_;
  double temperature_;
  Records<uint32_t> charts_;  // the number of offsets, the offsets, then the edges
  std::map<const Backend*, std::unique_ptr<ChainKernels>> kernels_;
};

}  // namespace acclimate
