// Blocks that see where a token stands in its sequence.
#include <ATen/ops/arange.h>
#include <ATen/ops/index_select.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/stack.h>

#include "model/block.h"

namespace acclimate {
namespace {

// Turning back is the backward pass.
at::Tensor rotated(const Turn& turn, at::Tensor& given, int direction) {
  at::Tensor qkv = turn.own(given);
  const int64_t size = qkv.size(1) / 3 / turn.block.heads;
  const at::TensorOptions floats = qkv.options().dtype(at::kFloat);
  const at::Tensor frequencies =
      at::pow(turn.block.number, at::arange(0, size, 2, floats).div_(size)).reciprocal_();
  const at::Tensor angles =
      at::arange(turn.weights.architecture->first_position + turn.batch.shape.longest, floats)
          .outer(frequencies);
  turn.backend().rotate(qkv, turn.batch.positions, angles.cos(), angles.sin().mul_(direction));
  return qkv;
}

const DefineBlock kRotate("rotate", {[](const Turn& turn, std::vector<at::Tensor>& inputs) {
                                       return rotated(turn, inputs[0], 1);
                                     },
                                     [](const BackwardTurn& turn, at::Tensor& gradient) {
                                       turn.give(0, rotated(turn, gradient, -1));
                                     }});

Attention attention_of(const Turn& turn, const at::Tensor& qkv, std::span<const at::Tensor> tables) {
  const Block& block = turn.block;
  return {turn.batch,     qkv,       block.heads, static_cast<float>(block.number), block.reach,
          turn.dropout(), tables[0], tables[1],   turn.batch.distance_rows};
}

at::Tensor attend(const Turn& turn, std::vector<at::Tensor>& inputs) {
  std::vector<at::Tensor>* other = turn.kept != nullptr ? &turn.kept->other : nullptr;
  at::Tensor context =
      turn.backend().attend(attention_of(turn, inputs[0], std::span(inputs).subspan(1)), other);
  turn.keep({inputs[0]});
  if (other != nullptr) other->insert(other->begin(), {inputs[1], inputs[2]});
  return context;
}

void attend_backward(const BackwardTurn& turn, at::Tensor& gradient) {
  const std::span<const at::Tensor> other = turn.kept->other;
  const std::vector<at::Tensor> found = turn.backend().attend_backward(
      attention_of(turn, turn.kept->rows[0], other), other.subspan(2), gradient);
  for (size_t input = 0; input < 3; ++input) turn.give(input, found[input]);
}

const DefineBlock kAttention("attention", {attend, attend_backward});

at::Tensor room_like(const Turn& turn, const at::Tensor& matrix, int64_t rows) {
  return turn.backend().scratch({rows, matrix.size(1)}, matrix.scalar_type());
}

at::Tensor units(const Turn& turn, std::vector<at::Tensor>& inputs) {
  at::Tensor rows = room_like(turn, inputs[0], turn.batch.shape.units);
  return at::index_select_out(rows, inputs[0], 0, turn.batch.unit_rows);
}

void units_backward(const BackwardTurn& turn, at::Tensor& gradient) {
  turn.give(0, room_like(turn, gradient, turn.batch.shape.tokens)
                   .zero_()
                   .index_add_(0, turn.batch.unit_rows, gradient));
}

const DefineBlock kUnits("units", {units, units_backward});

// A classifier has one unit in each sequence, so a token's owner is its unit.
at::Tensor mean(const Turn& turn, const std::vector<at::Tensor>& inputs) {
  const at::Tensor shares = inputs[0].div(inputs[2].unsqueeze(1));
  return shares.new_zeros({turn.batch.shape.units, shares.size(1)})
      .index_add(0, inputs[1], shares)
      .to(turn.type());
}

const DefineBlock kMean("mean", by_formula<mean, &Batch::token_owners, &Batch::token_counts>());

// A row of another sequence never has the position that a neighbour would.
at::Tensor neighbours(const Turn& turn, const std::vector<at::Tensor>& inputs) {
  const at::Tensor& positions = inputs[1];
  std::vector<at::Tensor> shifted;
  for (int64_t by = -turn.block.reach; by <= turn.block.reach; ++by)
    shifted.push_back(inputs[0].roll(-by, 0).mul(positions.roll(-by, 0).eq(positions.add(by)).unsqueeze(1)));
  return at::stack(shifted, 2).flatten(1);
}

const DefineBlock kNeighbours("neighbours", by_formula<neighbours, &Batch::positions>());

}  // namespace
}  // namespace acclimate
