#include "model/embeddings.h"

#include <ATen/ops/index_select.h>

namespace acclimate {
namespace {

// Every token has the first type, so that row acts as a bias.
at::Tensor type_row(const Weights& weights) {
  return weights.type.defined() ? weights.type[0] : weights.word.new_zeros({weights.architecture.hidden});
}

ops::Dropout output_dropout(const Weights& weights, const Batch& batch) {
  return batch.dropout(0, Site::kOutput, weights.architecture.dropout.embeddings);
}

}  // namespace

ops::NormTape embed(const Weights& weights, const Batch& batch, const at::Tensor& hidden,
                    Workspace& workspace) {
  ops::NormTape tape{workspace.take(batch.tokens(), hidden.size(1)), workspace.take(batch.tokens(), 1), {}};
  at::Tensor places = batch.type == at::kFloat ? hidden : workspace.take(batch.tokens(), hidden.size(1));
  at::index_select_out(tape.normalized, weights.word, 0, batch.ids);
  at::index_select_out(places, weights.position, 0, batch.positions);
  ops::residual_norm(tape, type_row(weights), places, weights.embedding_norm,
                     weights.architecture.norm_epsilon, hidden);
  ops::dropout(hidden, output_dropout(weights, batch));
  return tape;
}

void embed_backward(const Weights& weights, const Batch& batch, const ops::NormTape& tape,
                    const at::Tensor& gradient, const Weights& gradients) {
  Workspace workspace(weights.device);
  const at::Tensor word_gradient = workspace.take(gradient.size(0), gradient.size(1));
  ops::dropout(gradient, output_dropout(weights, batch));
  ops::residual_norm_backward(tape, weights.embedding_norm.weight, gradient, word_gradient,
                              type_row(gradients), gradients.embedding_norm);
  gradients.word.index_add_(0, batch.ids, word_gradient);
  gradients.position.index_add_(0, batch.positions, gradient.to(at::kFloat));
}

}  // namespace acclimate
