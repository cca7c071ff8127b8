#pragma once

#include <ATen/ops/cat.h>

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend/cuda/cuda.h"

namespace acclimate::gpu {

// Some int32 values for each sequence of a corpus, which stay on the device once they have been there, up to
// a sixteenth of the memory that was free at first. The rest are uploaded each time.
class Resident {
 public:
  // Appends a sequence's values.
  using Write = std::function<void(int32_t sequence, std::vector<int32_t>& values)>;

  // Sets the start of `out` to the values of the sequences, end to end.
  void gather(std::span<const int32_t> sequences, const Write& write, const at::Tensor& out) {
    std::vector<int32_t> missing;
    std::vector<int32_t> values;
    std::vector<int64_t> offsets = {0};
    for (const int32_t sequence : sequences) {
      if (kept_.contains(sequence)) continue;
      missing.push_back(sequence);
      write(sequence, values);
      offsets.push_back(std::ssize(values));
    }
    const at::Tensor block = missing.empty() ? at::Tensor() : uploaded(out.device(), values);
    std::vector<at::Tensor> pieces;
    size_t next = 0;
    int64_t total = 0;
    for (const int32_t sequence : sequences) {
      const auto found = kept_.find(sequence);
      pieces.push_back(found != kept_.end() ? found->second
                                            : block.slice(0, offsets[next], offsets[next + 1]));
      next += found != kept_.end() ? 0 : 1;
      total += pieces.back().numel();
    }
    at::Tensor filled = out.slice(0, 0, total);
    at::cat_out(filled, pieces);
    if (!missing.empty()) keep(missing, offsets, block);
  }

  // For values that were made on the device: sequences[i] has block[offsets[i] … offsets[i + 1] − 1].
  void keep(std::span<const int32_t> sequences, std::span<const int64_t> offsets, const at::Tensor& block) {
    if (!bytes_left_) bytes_left_ = CudaBackend(block.device()).free_bytes() / 16;
    if (static_cast<int64_t>(block.nbytes()) > *bytes_left_) return;
    *bytes_left_ -= static_cast<int64_t>(block.nbytes());
    for (size_t i = 0; i < sequences.size(); ++i)
      kept_[sequences[i]] = block.slice(0, offsets[i], offsets[i + 1]);
  }

  void forget(std::span<const int32_t> sequences) {
    for (const int32_t sequence : sequences) kept_.erase(sequence);
  }

 private:
  std::optional<int64_t> bytes_left_;
  std::unordered_map<int32_t, at::Tensor> kept_;
};

}  // namespace acclimate::gpu
