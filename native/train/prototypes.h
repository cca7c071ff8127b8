// The adaptive prototype memory (BLCUFIGHT, section 2.1.2), for a classifier's N sequences and C classes.
//   entropy     H(x) = −Σ p log p / log C
//   memory      M_c: of the sequences predicted as c, those with the lowest entropy
//   similarity  S_c(x) = the mean over m in M_c of cos(f(x), f(m)), where f is what the head reads
#pragma once

#include <vector>

#include "infer/outputs.h"

namespace acclimate {

struct MemorySettings {
  double share = 0;  // of each predicted class
  int64_t most = 0;  // in a class
  // Keeps a label only if its class's farthest prototype is nearer than the runner-up's nearest (Kim et al.).
  bool filter = false;
  int64_t most_tokens = 0;  // that are encoded at a time
};

struct PseudoLabels {
  std::vector<int32_t> classes;  // [N] the class of highest similarity, or −1 where the filter drops it
  std::vector<int32_t> sizes;    // [C] prototypes; 0 for a class that is never predicted
};

// Labels this rank's sequences, which ascend, by a memory of the whole team's. All ranks must call it.
// `outputs` are the current head's, and `cache` is of the whole encoder.
PseudoLabels label_by_prototypes(const Weights& weights, FeatureCache& cache, const Outputs& outputs,
                                 std::span<const int32_t> sequences, const MemorySettings& settings,
                                 const Team& team);

}  // namespace acclimate
