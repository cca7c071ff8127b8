#pragma once

#include "backend/machine.h"
#include "core/failure.h"

namespace acclimate {

// Runs work() on sequences of this shape. Whenever that exhausts a GPU, it calls shed() to free what can be
// spared, halves `most_tokens`, and starts again. It gives up once the longest sequence alone has failed
// after shed().
template <typename Work, typename Shed>
void within_memory(int64_t& most_tokens, const Shape& shape, const Work& work, const Shed& shed) {
  for (bool has_shed = false;; has_shed = true) {
    try {
      return work();
    } catch (const c10::Error& error) {
      if (!is_out_of_device_memory(error)) throw;
    }
    shed();
    free_spare_memory();
    const int64_t tried = std::min(most_tokens, shape.tokens);
    if (tried <= shape.longest && has_shed) {
      throw Failure(
          "OUT_OF_MEMORY",
          "The GPU ran out of memory, even on one sentence at a time. Lower cacheMegabytes, freeze more "
          "layers, stop other programs on the GPU, or use device \"cpu\".");
    }
    if (tried > shape.longest) most_tokens = std::max(tried / 2, shape.longest);
  }
}

}  // namespace acclimate
