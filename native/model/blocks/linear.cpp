#include "model/block.h"

namespace acclimate {
namespace {

at::Tensor project(const Turn& turn, std::vector<at::Tensor>& inputs) {
  const Weight& weight = turn.weights.all[turn.block.weight];
  const at::Tensor x = inputs[0].to(turn.type());
  at::Tensor y = turn.room(x.size(0), weight.values.size(0));
  turn.backend().linear(turn.precision(), x, weight, turn.weights[turn.block.bias], y);
  turn.keep({x});
  return y;
}

void project_backward(const BackwardTurn& turn, at::Tensor& gradient) {
  const Backend& backend = turn.backend();
  const at::Tensor& x = turn.kept->rows[0];
  if (const at::Tensor sum = turn.gradients[turn.block.weight]; sum.defined())
    backend.multiply(turn.precision(), gradient.t(), x, sum.flatten(1), true);
  if (const at::Tensor sum = turn.gradients[turn.block.bias]; sum.defined())
    sum.add_(gradient.sum(0, false, at::kFloat));
  if (!turn.wants(0)) return;
  const at::Tensor weight = backend.operand(turn.weights.all[turn.block.weight], turn.type());
  at::Tensor& sum = turn.input(0).gradient;
  const bool adds = sum.defined() && sum.scalar_type() == turn.type();
  const at::Tensor product = adds ? turn.own(sum) : turn.room(x.size(0), x.size(1));
  backend.multiply(turn.precision(), gradient, weight, product, adds);
  if (adds) sum.reset();
  turn.give(0, product);
}

const DefineBlock kLinear("linear", {project, project_backward});

}  // namespace
}  // namespace acclimate
