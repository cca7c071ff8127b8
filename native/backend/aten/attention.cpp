// Attention on a copy of the sequences that is padded to [slots, longest]. It reads nothing on the host, and
// so may be part of a graph.
#include <ATen/ops/arange.h>

#include "backend/backend.h"

namespace acclimate {
namespace {

constexpr double kUnseen = -1e30;

enum Input : uint8_t { kQkv, kPositionKeys, kPositionQueries, kDistanceRows, kStarts, kRowKeys };

std::vector<at::Tensor> inputs_of(const Attention& a) {
  return {a.qkv,           a.position_keys,      a.position_queries,
          a.distance_rows, a.batch.token_starts, a.dropout.row_keys};
}

at::Tensor context_of(const Backend& backend, const Attention& a, const std::vector<at::Tensor>& inputs) {
  const int64_t slots = a.batch.shape.slots;
  const int64_t longest = a.batch.shape.longest;
  const at::Tensor starts = inputs[kStarts].to(at::kLong).unsqueeze(1);
  const at::Tensor lengths = starts.slice(0, 1).sub(starts.slice(0, 0, -1));
  const at::Tensor places = at::arange(longest, starts.options());
  const at::Tensor live = places.lt(lengths);
  const at::Tensor rows = starts.slice(0, 0, -1).add(places).mul(live).flatten();
  const at::Tensor distances = places.unsqueeze(1).sub(places);

  // Each is [slots, heads, longest, head size].
  const at::Tensor parts =
      inputs[kQkv].index_select(0, rows).to(at::kFloat).view({slots, longest, 3, a.heads, -1});
  const auto part = [&](int index) { return parts.select(2, index).transpose(1, 2); };
  at::Tensor scores = part(0).matmul(part(1).mT());
  // [x, y] = own[x] · table[the row for distance[x, y]]
  const auto by_distance = [&](const at::Tensor& own, const at::Tensor& table, const at::Tensor& distance) {
    const at::Tensor all =
        own.matmul(table.to(at::kFloat).view({-1, a.heads, a.head_size()}).permute({1, 2, 0}));
    return all.gather(3, inputs[kDistanceRows].take(distance.add(longest - 1)).expand(scores.sizes()));
  };
  if (a.position_keys.defined()) scores = scores.add(by_distance(part(0), inputs[kPositionKeys], distances));
  if (a.position_queries.defined())
    scores = scores.add(by_distance(part(1), inputs[kPositionQueries], distances.t()).mT());

  at::Tensor seen = live.view({slots, 1, 1, longest});
  if (a.window >= 0) seen = seen.logical_and(distances.abs().le(a.window));
  at::Tensor weights = scores.mul(a.scale).masked_fill(seen.logical_not(), kUnseen).softmax(3);
  if (a.dropout.rate > 0) {
    // A query's row of the mask has its heads end to end, each as long as its own sequence.
    const at::Tensor factors = weights.new_ones({slots * longest, (a.heads * longest + 3) / 4 * 4});
    backend.dropout(factors, {inputs[kRowKeys].index_select(0, rows), a.dropout.site, a.dropout.rate});
    const at::Tensor firsts = lengths.mul(at::arange(a.heads, starts.options())).view({slots, a.heads, 1, 1});
    weights = weights.mul(factors.view({slots, 1, longest, -1})
                              .expand({-1, a.heads, -1, -1})
                              .gather(3, firsts.add(places).expand(scores.sizes())));
  }
  const at::Tensor context =
      weights.matmul(part(2)).transpose(1, 2).flatten(2).mul(live.unsqueeze(2)).flatten(0, 1);
  return context.new_zeros({a.qkv.size(0), context.size(1)})
      .index_add(0, rows, context)
      .to(a.qkv.scalar_type());
}

}  // namespace

at::Tensor Backend::attend(const Attention& attention, std::vector<at::Tensor>*) const {
  return context_of(*this, attention, inputs_of(attention));
}

std::vector<at::Tensor> Backend::attend_backward(const Attention& attention, std::span<const at::Tensor>,
                                                 const at::Tensor& gradient) const {
  return differentiate([&](const auto& inputs) { return context_of(*this, attention, inputs); },
                       inputs_of(attention), gradient);
}

}  // namespace acclimate
