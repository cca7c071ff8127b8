// Attention over packed sequences, by the first of these that applies:
//   flash      libtorch's, for 16 bits on compute capability 8.0 and up
//   efficient  libtorch's memory-efficient one, without dropout or a backward pass. On packed sequences, its
//              forward pass gives every sequence and head one dropout mask, and its backward pass draws
//              others.
//   own        kernels/attention.h
// Each leaves the rows of padding unset.
#include "gpu/kernels/attention.h"

#include <ATen/ops/_efficient_attention_forward.h>
#include <ATen/ops/_flash_attention_backward.h>
#include <ATen/ops/_flash_attention_forward.h>

#include "gpu/kernels/rows.h"
#include "gpu/launch.h"
#include "gpu/operations.h"

namespace acclimate::gpu {
namespace {

using Tape = ops::AttentionTape;

int64_t tokens(const Tape& tape) { return tape.qkv.size(0); }
int64_t head_size(const Tape& tape) { return tape.qkv.size(1) / 3 / tape.heads; }

// The queries, keys or values: [tokens, heads, size].
at::Tensor part(const Tape& tape, int index) {
  return tape.qkv.view({tokens(tape), 3, tape.heads, head_size(tape)}).select(1, index);
}

bool suits_libtorch(const Tape& tape) {
  return tape.qkv.is_cuda() && head_size(tape) % 8 == 0 && head_size(tape) <= 128;
}

bool suits_flash(const Tape& tape) {
  return suits_libtorch(tape) && tape.qkv.scalar_type() != at::kFloat && capability(tape.qkv.device()) >= 80;
}

at::Tensor per_head(const Tape& tape) {
  return scratch(tape.qkv.device(), {tokens(tape), tape.heads, head_size(tape)}, tape.qkv.scalar_type());
}

Heads heads_of(const Tape& tape) {
  return {.qkv = values(tape.qkv),
          .starts = pointer<int32_t>(tape.starts),
          .count = static_cast<int>(tape.heads),
          .size = static_cast<int>(head_size(tape)),
          .longest = static_cast<int>(tape.longest),
          .mask = tape.dropout.mask(),
          .log_sums = pointer<float>(tape.kept.log_sums)};
}

int64_t own_blocks(const Tape& tape) { return (tape.starts.numel() - 1) * tape.heads * Heads::kLanes; }

void join(const Tape& tape, const std::vector<at::Tensor>& parts, const at::Tensor& out) {
  const auto count = static_cast<int>(parts.size());
  Join kernel{.quads = quads_of(out) / count,
              .count = count,
              .parts = {},
              .live = pointer<int32_t>(tape.starts) + tape.starts.numel() - 1,
              .out = values(out)};
  std::ranges::transform(parts, kernel.parts, values);
  launch(out.device(), out.size(0), kernel);
}

}  // namespace

void attention(Tape& tape, const at::Tensor& context) {
  auto& [output, log_sums, random_state, unused] = tape.kept;
  if (suits_flash(tape)) {
    std::tie(output, log_sums, random_state, unused, std::ignore) = at::_flash_attention_forward(
        part(tape, 0), part(tape, 1), part(tape, 2), tape.starts, tape.starts, tape.longest, tape.longest,
        tape.dropout.rate, /*is_causal=*/false, /*return_debug_mask=*/false);
  } else if (suits_libtorch(tape) && !tape.learns && tape.dropout.rate == 0) {
    output = std::get<0>(at::_efficient_attention_forward(
        part(tape, 0).unsqueeze(0), part(tape, 1).unsqueeze(0), part(tape, 2).unsqueeze(0),
        /*bias=*/std::nullopt, tape.starts, tape.starts, tape.longest, tape.longest, /*dropout_p=*/0,
        /*custom_mask_type=*/0));
  } else {
    output = per_head(tape);
    log_sums = scratch(context.device(), {tokens(tape), tape.heads});
    launch(context.device(), own_blocks(tape), Attend{.heads = heads_of(tape), .context = values(output)});
  }
  join(tape, {output.contiguous()}, context);
}

void attention_backward(const Tape& tape, const at::Tensor& context_gradient,
                        const at::Tensor& qkv_gradient) {
  if (suits_flash(tape)) {
    const auto& [output, log_sums, random_state, unused] = tape.kept;
    const auto [queries, keys, contents] = at::_flash_attention_backward(
        context_gradient.view(output.sizes()), part(tape, 0), part(tape, 1), part(tape, 2), output, log_sums,
        tape.starts, tape.starts, tape.longest, tape.longest, tape.dropout.rate, /*is_causal=*/false,
        random_state, unused);
    join(tape, {queries.contiguous(), keys.contiguous(), contents.contiguous()}, qkv_gradient);
    return;
  }
  const std::vector<at::Tensor> parts = {per_head(tape), per_head(tape), per_head(tape)};
  const at::Tensor means = scratch(qkv_gradient.device(), {tokens(tape), tape.heads});
  for (const bool of_queries : {true, false}) {
    launch(qkv_gradient.device(), own_blocks(tape),
           AttendBackward{.heads = heads_of(tape),
                          .upstream = values(context_gradient),
                          .means = pointer<float>(means),
                          .gradients = {values(parts[0]), values(parts[1]), values(parts[2])},
                          .of_queries = of_queries});
  }
  join(tape, parts, qkv_gradient);
}

}  // namespace acclimate::gpu
