// Charts from what is known of a sentence's entities. They name entities, not tags, and so serve every
// scheme.
#pragma once

#include "crf/chain.h"

namespace acclimate::crf {

// Mirrors Constraints in src/tasks/tagging/constraints.ts, which explains each column.
struct Constraints {
  std::vector<uint8_t> sets;   // [sets, T]
  std::vector<int32_t> kinds;  // [units] a row of `sets`, or −1
  std::vector<int8_t> joins;   // [units] 1, 0 or −1
};

// Every legal path that obeys the constraints on units first … first + L − 1. Where the scheme cannot spell a
// join or a break, such as two entities that touch in IO tags, that one is waived.
Chart constrained_chart(const Moves& moves, const Chain& chain, const Constraints& constraints, size_t first);

bool share_a_path(const Scheme& scheme, const Chain& chain, const Chart& one, const Chart& other);

}  // namespace acclimate::crf
