#include "model/head.h"

#include "ops/linear.h"

namespace acclimate {
namespace {

constexpr ops::Precision kHeadPrecision = ops::Precision::kFp32;

ops::Dropout pooling_dropout(const Architecture& a, const Batch& batch) {
  return batch.dropout(a.encoder_depth(), Site::kPooling, a.dropout.pooling);
}

ops::Dropout feature_dropout(const Architecture& a, const Batch& batch) {
  return batch.dropout(a.encoder_depth(), Site::kOutput, a.dropout.head);
}

}  // namespace

HeadTape run_head(const Weights& weights, const Batch& batch, const at::Tensor& states,
                  Workspace& workspace) {
  const Architecture& a = weights.architecture;
  const at::Tensor hidden = states.to(at::kFloat);
  HeadTape tape{hidden, hidden, {}, workspace.take(batch.units(), a.labels)};
  if (a.pooling) {
    tape.features = workspace.take(batch.units(), a.hidden);
    tape.slope = workspace.take(batch.units(), a.hidden);
    ops::dropout(hidden, pooling_dropout(a, batch));
    ops::project(kHeadPrecision, hidden, weights.dense, tape.features);
    ops::bias_activation(*a.pooling, tape.features, weights.dense.bias, tape.slope);
  }
  ops::dropout(tape.features, feature_dropout(a, batch));
  ops::linear(kHeadPrecision, tape.features, weights.output, tape.logits);
  return tape;
}

void head_backward(const Weights& weights, const Batch& batch, const HeadTape& tape,
                   const at::Tensor& logit_gradient, const at::Tensor& hidden_gradient,
                   const Weights& gradients) {
  const Architecture& a = weights.architecture;
  Workspace workspace(weights.device);
  const at::Tensor exact =
      batch.type == at::kFloat ? hidden_gradient : workspace.take(batch.units(), a.hidden);
  const at::Tensor features = a.pooling ? workspace.take(batch.units(), a.hidden) : exact;
  ops::add_weight_gradient(kHeadPrecision, logit_gradient, tape.features, gradients.output.weight);
  ops::add_bias_gradient(logit_gradient, gradients.output.bias);
  ops::input_gradient(kHeadPrecision, logit_gradient, weights.output, features);
  ops::dropout(features, feature_dropout(a, batch));
  if (a.pooling) {
    ops::activation_backward(features, tape.slope, gradients.dense.bias);
    ops::add_weight_gradient(kHeadPrecision, features, tape.hidden, gradients.dense.weight);
    ops::input_gradient(kHeadPrecision, features, weights.dense, exact);
    ops::dropout(exact, pooling_dropout(a, batch));
  }
  if (!exact.is_same(hidden_gradient)) hidden_gradient.copy_(exact);
}

}  // namespace acclimate
