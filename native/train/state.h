// What a run's checkpoint stores of an object: its tensors' bytes, end to end, with no header. Their order is
// part of the checkpoint's format (docs/storage.md).
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/weights.h"

namespace acclimate {

// Shares the object's memory, so it follows the object's changes, and loading it changes the object.
struct State {
  std::vector<at::Tensor> tensors;  // contiguous, on any device
  std::function<void()> after_load;

  int64_t bytes() const;
  // Both return the checksum of the bytes. With no file, save() only computes that.
  uint64_t save(const std::optional<std::string>& file) const;
  uint64_t load(const std::string& file) const;
};

// The parameters of the stages from `from` up to, but without, `to`.
std::vector<at::Tensor> tensors_of(const Weights& weights, int from, int to);

}  // namespace acclimate
