#pragma once

#include <vector>

#include "crf/decode.h"
#include "infer/logits.h"

namespace acclimate {

// The entities in `logits`, with units counted from its first row. The windows of a sentence are decoded as
// one chain, so an entity that lies across a cut is found once.
std::vector<crf::Entity> find_entities(const crf::Moves& moves, const Logits& logits, double temperature,
                                       crf::Decoder decoder, at::Device device);

}  // namespace acclimate
