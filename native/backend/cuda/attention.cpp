// Attention over packed sequences, by the first of these that applies:
//   flash      libtorch's, for 16 bits on compute capability 8.0 and up, without relative positions
//   efficient  libtorch's memory-efficient one, also without a window, dropout or a backward pass. On packed
//              sequences, its forward pass gives every sequence and head one dropout mask, and its backward
//              pass draws others.
//   plain      that of aten/
#include <ATen/ops/_efficient_attention_forward.h>
#include <ATen/ops/_flash_attention_backward.h>
#include <ATen/ops/_flash_attention_forward.h>

#include "backend/cuda/kernels/rows.h"
#include "backend/cuda/launch.h"

namespace acclimate::gpu {
namespace {

// The queries, keys or values: [tokens, heads, size].
at::Tensor part(const Attention& a, int index) {
  return a.qkv.view({a.qkv.size(0), 3, a.heads, -1}).select(1, index);
}

// None where it hides nothing.
std::optional<int64_t> window_of(const Attention& a) {
  return a.window < 0 || a.window + 1 >= a.batch.shape.longest ? std::nullopt : std::optional(a.window);
}

// libtorch leaves the rows of padding unset, and this zeroes them.
at::Tensor joined(const Attention& a, const std::vector<at::Tensor>& parts) {
  const auto count = static_cast<int>(parts.size());
  at::Tensor out = scratch(a.qkv.device(), {a.qkv.size(0), count * a.qkv.size(1) / 3}, a.qkv.scalar_type());
  Join kernel{.quads = quads_of(out) / count,
              .count = count,
              .parts = {},
              .live = pointer<int32_t>(a.batch.token_starts) + a.batch.shape.slots,
              .out = values(out)};
  std::ranges::transform(parts, kernel.parts, values);
  launch(out.device(), out.size(0), kernel);
  return out;
}

}  // namespace

at::Tensor CudaBackend::attend(const Attention& a, std::vector<at::Tensor>* kept) const {
  const at::Tensor& starts = a.batch.token_starts;
  const int64_t longest = a.batch.shape.longest;
  const bool suits = a.qkv.is_cuda() && a.head_size() % 8 == 0 && a.head_size() <= 128 && !a.is_relative();
  if (suits && a.qkv.scalar_type() != at::kFloat && capability() >= 80) {
    const auto [output, log_sums, random_state, unused, mask] = at::_flash_attention_forward(
        part(a, 0), part(a, 1), part(a, 2), starts, starts, longest, longest, a.dropout.rate,
        /*is_causal=*/false,
        /*return_debug_mask=*/false, std::optional<double>(a.scale), window_of(a), window_of(a));
    if (kept != nullptr) *kept = {output, log_sums, random_state, unused};
    return joined(a, {output.contiguous()});
  }
  if (!suits || kept != nullptr || a.dropout.rate > 0 || window_of(a)) return Backend::attend(a, kept);
  const auto results = at::_efficient_attention_forward(
      part(a, 0).unsqueeze(0), part(a, 1).unsqueeze(0), part(a, 2).unsqueeze(0), /*bias=*/std::nullopt,
      starts, starts, longest, longest, /*dropout_p=*/0, /*custom_mask_type=*/0, /*compute_log_sumexp=*/false,
      a.scale);
  return joined(a, {std::get<0>(results).contiguous()});
}

std::vector<at::Tensor> CudaBackend::attend_backward(const Attention& a, std::span<const at::Tensor> kept,
                                                     const at::Tensor& gradient) const {
  if (kept.empty()) return Backend::attend_backward(a, kept, gradient);
  const at::Tensor& starts = a.batch.token_starts;
  const int64_t longest = a.batch.shape.longest;
  const auto [queries, keys, contents] = at::_flash_attention_backward(
      gradient.view(kept[0].sizes()), part(a, 0), part(a, 1), part(a, 2), kept[0], kept[1], starts, starts,
      longest, longest, a.dropout.rate, /*is_causal=*/false, kept[2], kept[3], a.scale, window_of(a),
      window_of(a));
  return {joined(a, {queries.contiguous(), keys.contiguous(), contents.contiguous()}), {}, {}};
}

}  // namespace acclimate::gpu
