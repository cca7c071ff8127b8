// Attention on a copy of the sequences that is padded to [slots, longest], for one block of queries at a
// time. It reads nothing on the host, and so may be part of a graph.
#include <ATen/ops/arange.h>

#include "backend/backend.h"

namespace acclimate {
namespace {

constexpr double kUnseen = -1e30;
constexpr int64_t kBlock = 256;

enum Input : uint8_t { kQkv, kPositionKeys, kPositionQueries, kDistanceRows, kStarts, kRowKeys };

std::vector<at::Tensor> inputs_of(const Attention& a) {
  return {a.qkv,           a.position_keys,      a.position_queries,
          a.distance_rows, a.batch.token_starts, a.dropout.row_keys};
}

// Of the queries from place `first` of each sequence, in fp32. The other rows are zeros.
at::Tensor context_of(const Backend& backend, const Attention& a, const std::vector<at::Tensor>& inputs,
                      int64_t first) {
  const int64_t slots = a.batch.shape.slots;
  const int64_t longest = a.batch.shape.longest;
  const int64_t last = std::min(first + kBlock, longest);
  const int64_t reach = a.window < 0 ? longest : a.window;
  const at::Tensor starts = inputs[kStarts].to(at::kLong).unsqueeze(1);
  const at::Tensor lengths = starts.slice(0, 1).sub(starts.slice(0, 0, -1));
  const at::Tensor asking = at::arange(first, last, starts.options());
  const at::Tensor places =
      at::arange(std::max<int64_t>(first - reach, 0), std::min(last + reach, longest), starts.options());
  const at::Tensor distances = asking.unsqueeze(1).sub(places);
  // A place past a sequence's end reads some other row. Were it one row, a GPU's additions would queue there.
  const auto rows_at = [&](const at::Tensor& own) {
    return starts.slice(0, 0, -1).add(own).remainder(a.qkv.size(0)).flatten();
  };
  const at::Tensor rows = rows_at(asking);

  // Each is [slots, heads, places, head size].
  const at::Tensor parts = inputs[kQkv].to(at::kFloat).view({-1, 3, a.heads, a.head_size()});
  const auto part = [&](int index, const at::Tensor& own) {
    return parts.select(1, index).index_select(0, own).unflatten(0, {slots, -1}).transpose(1, 2);
  };
  const at::Tensor queries = part(0, rows);
  const at::Tensor keys = part(1, rows_at(places));
  at::Tensor scores = queries.matmul(keys.mT());
  // [x, y] = own[x] · table[the row for distance[x, y]]
  const auto by_distance = [&](const at::Tensor& own, const at::Tensor& table, const at::Tensor& distance) {
    const at::Tensor all =
        own.matmul(table.to(at::kFloat).view({-1, a.heads, a.head_size()}).permute({1, 2, 0}));
    return all.gather(3,
                      inputs[kDistanceRows].take(distance.add(longest - 1)).expand({slots, a.heads, -1, -1}));
  };
  if (a.position_keys.defined()) scores = scores.add(by_distance(queries, inputs[kPositionKeys], distances));
  if (a.position_queries.defined())
    scores = scores.add(by_distance(keys, inputs[kPositionQueries], distances.t()).mT());

  at::Tensor seen = places.lt(lengths).view({slots, 1, 1, -1});
  if (a.window >= 0) seen = seen.logical_and(distances.abs().le(a.window));
  at::Tensor weights = scores.mul(a.scale).masked_fill(seen.logical_not(), kUnseen).softmax(3);
  if (a.dropout.rate > 0) {
    // A query's row of the mask has its heads end to end, each as long as its own sequence.
    const at::Tensor factors = weights.new_ones({rows.size(0), (a.heads * longest + 3) / 4 * 4});
    backend.dropout(factors, {inputs[kRowKeys].index_select(0, rows), a.dropout.site, a.dropout.rate});
    const at::Tensor firsts = lengths.mul(at::arange(a.heads, starts.options())).view({slots, a.heads, 1, 1});
    weights = weights.mul(factors.view({slots, 1, last - first, -1})
                              .expand({-1, a.heads, -1, -1})
                              .gather(3, firsts.add(places).expand(scores.sizes())));
  }
  const at::Tensor context = weights.matmul(part(2, rows_at(places)))
                                 .transpose(1, 2)
                                 .flatten(2)
                                 .mul(asking.lt(lengths).unsqueeze(2))
                                 .flatten(0, 1);
  return context.new_zeros({a.qkv.size(0), context.size(1)}).index_add(0, rows, context);
}

}  // namespace

at::Tensor Backend::attend(const Attention& attention, std::vector<at::Tensor>*) const {
  at::Tensor context = context_of(*this, attention, inputs_of(attention), 0);
  for (int64_t first = kBlock; first < attention.batch.shape.longest; first += kBlock)
    context.add_(context_of(*this, attention, inputs_of(attention), first));
  return context.to(attention.qkv.scalar_type());
}

std::vector<at::Tensor> Backend::attend_backward(const Attention& attention, std::span<const at::Tensor>,
                                                 const at::Tensor& gradient) const {
  const auto from = [&](int64_t first) {
    const auto formula = [&](const auto& inputs) {
      return context_of(*this, attention, inputs, first).to(attention.qkv.scalar_type());
    };
    return differentiate(formula, inputs_of(attention), gradient);
  };
  std::vector<at::Tensor> sums = from(0);
  for (int64_t first = kBlock; first < attention.batch.shape.longest; first += kBlock) {
    const std::vector<at::Tensor> more = from(first);
    for (size_t i = 0; i < sums.size(); ++i) {
      if (sums[i].defined()) sums[i] = sums[i].add(more[i]);
    }
  }
  return sums;
}

}  // namespace acclimate
