// Fresh memory would cost a page fault for each 4 KB in every step, so buffers that no tensor views are used
// again.
#include <c10/util/accumulate.h>

#include <algorithm>

#include "backend/cpu/cpu.h"

namespace acclimate::cpu {
namespace {

constexpr int64_t kFewestFloats = 4096;

// By size.
thread_local std::vector<at::Tensor> buffers;

bool is_spare(const at::Tensor& buffer) { return buffer.storage().use_count() == 1; }

}  // namespace

at::Tensor CpuBackend::scratch(at::IntArrayRef sizes, at::ScalarType type) const {
  const int64_t size = c10::multiply_integers(sizes);
  if (type != at::kFloat || size < kFewestFloats) return Backend::scratch(sizes, type);
  auto found = std::ranges::find_if(
      buffers, [&](const at::Tensor& each) { return each.numel() >= size && is_spare(each); });
  if (found == buffers.end()) {
    // It takes the place of the largest spare one, so there are never more than were in use at once.
    const auto outgrown = std::find_if(buffers.rbegin(), buffers.rend(), is_spare);
    if (outgrown != buffers.rend()) buffers.erase(std::prev(outgrown.base()));
    const int64_t room = size + size / 4;
    found = buffers.insert(std::ranges::upper_bound(buffers, room, {}, &at::Tensor::numel),
                           Backend::scratch({room}, type));
  }
  return found->narrow(0, 0, size).view(sizes);
}

void free_spare_buffers() { std::erase_if(buffers, is_spare); }

}  // namespace acclimate::cpu
