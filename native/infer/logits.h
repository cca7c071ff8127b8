#pragma once

#include <memory>
#include <vector>

#include "crf/chain.h"
#include "infer/feature_cache.h"

namespace acclimate {

// A model's output on some sequences of a corpus, without dropout.
struct Logits {
  std::shared_ptr<const Corpus> corpus;
  std::vector<int32_t> sequences;
  std::vector<int64_t> offsets;  // [sequences + 1] into the rows of `values`
  at::Tensor values;             // [units, labels], on the host

  // The chain over sequences[begin] … sequences[end − 1].
  crf::Chain chain(size_t begin, size_t end, double temperature) const;
};

// Of several models, on the same sequences.
Logits mean_logits(const std::vector<std::shared_ptr<Logits>>& all);

// Runs at most `most_tokens` at a time, and each repeated sequence once. `cache` may be null.
Logits compute_logits(const Weights& weights, std::shared_ptr<const Corpus> corpus,
                      std::vector<int32_t> sequences, FeatureCache* cache, int64_t most_tokens,
                      std::optional<Precision> precision);

// The mean of several models' moves. With mean_logits(), a path's score is the mean of the models' scores for
// it.
crf::Moves mean_moves(const std::vector<std::shared_ptr<Weights>>& models, const crf::Scheme& scheme);

}  // namespace acclimate
