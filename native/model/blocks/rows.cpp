// Blocks that treat each row alone.
#include "model/block.h"

namespace acclimate {
namespace {

at::Tensor dropped(const Turn& turn, at::Tensor& x) {
  if (turn.dropout().rate == 0) return std::move(x);
  at::Tensor result = turn.own(x);
  turn.backend().dropout(result, turn.dropout());
  return result;
}

const DefineBlock kDropout("dropout", {[](const Turn& turn, std::vector<at::Tensor>& inputs) {
                                         return dropped(turn, inputs[0]);
                                       },
                                       [](const BackwardTurn& turn, at::Tensor& gradient) {
                                         turn.give(0, dropped(turn, gradient));
                                       }});

// In fp32: the sum over the layers of ModernBERT-base reaches half of the largest fp16.
const DefineBlock kAdd("add", {[](const Turn& turn, std::vector<at::Tensor>& inputs) {
                                 inputs[0] = inputs[0].to(at::kFloat);
                                 return turn.own(inputs[0]).add_(inputs[1]);
                               },
                               [](const BackwardTurn& turn, at::Tensor& gradient) {
                                 turn.give(0, gradient);
                                 turn.give(1, gradient);
                               }});

at::Tensor activate(const Turn& turn, std::vector<at::Tensor>& inputs) {
  at::Tensor x = turn.own(inputs[0]);
  const at::Tensor slope = turn.kept != nullptr ? turn.room(x.size(0), x.size(1)) : at::Tensor();
  turn.backend().activate(turn.block.activation, x, or_zeros(turn.weights[turn.block.bias], x), slope);
  turn.keep({slope});
  return x;
}

void activate_backward(const BackwardTurn& turn, at::Tensor& upstream) {
  const at::Tensor gradient = turn.own(upstream);
  turn.backend().activate_backward(gradient, turn.kept->rows[0],
                                   or_zeros(turn.gradients[turn.block.bias], gradient));
  turn.give(0, gradient);
}

const DefineBlock kActivate("activate", {activate, activate_backward});

const DefineBlock kGate("gate", {[](const Turn& turn, std::vector<at::Tensor>& inputs) {
                                   turn.keep({inputs[0]});
                                   return turn.backend().gate(turn.block.activation, inputs[0]);
                                 },
                                 [](const BackwardTurn& turn, at::Tensor& gradient) {
                                   turn.give(0, turn.backend().gate_backward(turn.block.activation,
                                                                             turn.kept->rows[0], gradient));
                                 }});

// The bias may be a table of token types, of which every token has the first.
NormParameters norm_parameters(const Weights& weights, const Block& block, const at::Tensor& matrix) {
  const at::Tensor bias = or_zeros(weights[block.bias], matrix);
  return {bias.dim() > 1 ? bias[0] : bias, or_zeros(weights[block.weight], matrix),
          or_zeros(weights[block.shift], matrix)};
}

at::Tensor normalize(const Turn& turn, std::vector<at::Tensor>& inputs) {
  const at::Tensor& x = inputs[0];
  const Backend& backend = turn.backend();
  const Norm norm{x.use_count() == 1 ? x : backend.scratch(x.sizes(), x.scalar_type()),
                  backend.scratch({x.size(0), 1}, at::kFloat),
                  {},
                  turn.dropout()};
  at::Tensor output = turn.room(x.size(0), x.size(1));
  backend.normalize(norm, x, inputs[1], norm_parameters(turn.weights, turn.block, x), turn.block.number,
                    output);
  turn.keep({norm.normalized, norm.inverse_deviation});
  return output;
}

void normalize_backward(const BackwardTurn& turn, at::Tensor& upstream) {
  const at::Tensor gradient = turn.own(upstream);
  const Norm norm{turn.kept->rows[0], turn.kept->rows[1], turn.weights[turn.block.weight], turn.dropout()};
  const at::Tensor x_gradient = turn.backend().scratch(gradient.sizes(), norm.normalized.scalar_type());
  turn.backend().normalize_backward(norm, gradient, x_gradient,
                                    norm_parameters(turn.gradients, turn.block, gradient));
  turn.give(1, gradient);
  turn.give(0, x_gradient);
}

const DefineBlock kNorm("norm", {normalize, normalize_backward});

}  // namespace
}  // namespace acclimate
