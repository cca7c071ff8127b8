#pragma once

#include <cstdint>
#include <vector>

#include "crf/chain.h"

namespace acclimate::crf {

enum class Decoder : uint8_t { kViterbi, kArgmax };

// The legal path with the highest score, [L]. Ties go to the lower tag.
std::vector<int32_t> viterbi(const Moves& moves, const Chain& chain);

struct Entity {
  int32_t first;  // units, both included
  int32_t last;
  int32_t type;
  double probability;  // of all paths that have exactly this entity
};

// With probabilities of 0.
std::vector<Entity> entities_of(const Scheme& scheme, std::span<const int32_t> path);

// The entities of the best path or, with kArgmax, of each unit's best tag. There, an entity whose first tag
// cannot open one (an I- that continues nothing) or whose last cannot close one is dropped.
std::vector<Entity> decode(const Moves& moves, const Chain& chain, Decoder decoder);

}  // namespace acclimate::crf
