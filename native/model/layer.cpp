#include "model/layer.h"

#include <ATen/ops/index_select.h>

#include "gpu/packing.h"
#include "ops/linear.h"

namespace acclimate {
namespace {

// Every token is a row that `narrowed` keeps, except in the last layer.
bool narrows(const Batch& batch, int stage) {
  return stage + 1 == batch.encoder_depth && (batch.plan.defined() || batch.units() != batch.tokens());
}

at::Tensor narrowed(const at::Tensor& all, const Batch& batch, Workspace& workspace) {
  at::Tensor kept = workspace.take(batch.units(), all.size(1), batch.type);
  return at::index_select_out(kept, all, 0, batch.unit_rows);
}

// The backward pass of narrowed(), in place: the first rows of `all` move to their tokens.
void widen(const at::Tensor& all, const Batch& batch, Workspace& workspace) {
  const at::Tensor kept =
      workspace.take(batch.units(), all.size(1), batch.type).copy_(all.narrow(0, 0, batch.units()));
  if (batch.plan.defined()) {
    all.zero_().index_add_(0, batch.unit_rows, kept);  // padding repeats rows, with zeros
  } else {
    all.zero_().index_copy_(0, batch.unit_rows, kept);
  }
}

}  // namespace

LayerTape run_layer(const Weights& weights, int stage, const Batch& batch, const at::Tensor& input,
                    const at::Tensor& output, Workspace& workspace, bool learns) {
  const Architecture& a = weights.architecture;
  const LayerWeights& layer = weights.layers[stage - 1];
  const int64_t rows = batch.rows(stage + 1);
  const auto norm_tape = [&](Site site, float rate) {
    return ops::NormTape{workspace.take(rows, a.hidden, batch.type), workspace.take(rows, 1),
                         batch.dropout(stage, site, rate)};
  };
  LayerTape tape{
      .input = input,
      .attention = {workspace.take(batch.tokens(), 3 * a.hidden, batch.type), batch.token_offsets, a.heads,
                    batch.dropout(stage, Site::kAttention, a.dropout.attention)},
      .context = workspace.take(batch.tokens(), a.hidden, batch.type),
      .attention_norm = norm_tape(Site::kAttentionOutput, a.dropout.attention_output),
      .middle = workspace.take(rows, a.hidden, batch.type),
      .expanded = workspace.take(rows, a.intermediate, batch.type),
      .slope = learns ? workspace.take(rows, a.intermediate, batch.type) : at::Tensor(),
      .output_norm = norm_tape(Site::kOutput, a.dropout.feed_forward),
  };
  if (batch.plan.defined()) {
    tape.attention.starts = gpu::token_starts(batch);
    tape.attention.longest = batch.longest;
    tape.attention.learns = learns;
  }

  ops::linear(batch.precision, input, layer.qkv, tape.attention.qkv);
  ops::attention(tape.attention, tape.context);
  at::Tensor residual = input;
  if (narrows(batch, stage)) {
    tape.context = narrowed(tape.context, batch, workspace);
    residual = narrowed(input, batch, workspace);
  }
  ops::project(batch.precision, tape.context, layer.attention_output, tape.attention_norm.normalized);
  ops::residual_norm(tape.attention_norm, layer.attention_output.bias, residual, layer.attention_norm,
                     a.norm_epsilon, tape.middle);

  ops::project(batch.precision, tape.middle, layer.expand, tape.expanded);
  ops::bias_activation(a.activation, tape.expanded, layer.expand.bias, tape.slope);
  ops::project(batch.precision, tape.expanded, layer.contract, tape.output_norm.normalized);
  ops::residual_norm(tape.output_norm, layer.contract.bias, tape.middle, layer.output_norm, a.norm_epsilon,
                     output);
  return tape;
}

void layer_backward(const Weights& weights, int stage, const Batch& batch, const LayerTape& tape,
                    const at::Tensor& gradient, const Weights& gradients, bool input_learns) {
  const Architecture& a = weights.architecture;
  const LayerWeights& layer = weights.layers[stage - 1];
  const LayerWeights& sums = gradients.layers[stage - 1];
  const int64_t rows = batch.rows(stage + 1);
  Workspace workspace(weights.device);
  const at::Tensor residual = gradient.narrow(0, 0, rows);
  const at::Tensor branch = workspace.take(rows, a.hidden, batch.type);
  const at::Tensor expanded = workspace.take(rows, a.intermediate, batch.type);
  const at::Tensor context = workspace.take(batch.tokens(), a.hidden, batch.type);
  const at::Tensor qkv = workspace.take(batch.tokens(), 3 * a.hidden, batch.type);

  ops::residual_norm_backward(tape.output_norm, layer.output_norm.weight, residual, branch,
                              sums.contract.bias, sums.output_norm);
  ops::add_weight_gradient(batch.precision, branch, tape.expanded, sums.contract.weight);
  ops::input_gradient(batch.precision, branch, layer.contract, expanded);
  ops::activation_backward(expanded, tape.slope, sums.expand.bias);
  ops::add_weight_gradient(batch.precision, expanded, tape.middle, sums.expand.weight);
  ops::input_gradient(batch.precision, expanded, layer.expand, residual, true);

  ops::residual_norm_backward(tape.attention_norm, layer.attention_norm.weight, residual, branch,
                              sums.attention_output.bias, sums.attention_norm);
  ops::add_weight_gradient(batch.precision, branch, tape.context, sums.attention_output.weight);
  ops::input_gradient(batch.precision, branch, layer.attention_output, context.narrow(0, 0, rows));
  if (narrows(batch, stage)) {
    widen(context, batch, workspace);
    widen(gradient, batch, workspace);
  }
  ops::attention_backward(tape.attention, context, qkv);
  ops::add_weight_gradient(batch.precision, qkv, tape.input, sums.qkv.weight);
  ops::add_bias_gradient(qkv, sums.qkv.bias);
  if (input_learns) ops::input_gradient(batch.precision, qkv, layer.qkv, gradient, true);
}

}  // namespace acclimate
