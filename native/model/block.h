// What a kind of block is written against. src/families/blocks.ts gives each kind's formula.
#pragma once

#include "model/batch.h"

namespace acclimate {

// What a block's forward pass leaves for its backward pass.
struct Kept {
  std::vector<at::Tensor> rows;  // with a row for each token or unit, or for what the block's output has
  std::vector<at::Tensor> other;
};

// A value of a stage, in the backward pass.
struct Value {
  at::ScalarType type = at::kFloat;
  bool learns = false;  // whether a trained parameter lies below it
  at::Tensor gradient;
};

// One block's turn on one batch.
struct Turn {
  const Block& block;
  const Weights& weights;
  const Batch& batch;
  bool in_head;  // which is fp32, whatever the type of the hidden states
  Kept* kept;    // null where no backward pass follows

  const Backend& backend() const { return batch.backend; }
  at::ScalarType type() const { return in_head ? at::kFloat : batch.type; }
  Precision precision() const { return in_head ? Precision::kFp32 : batch.precision; }
  Dropout dropout() const {
    return {batch.keys[static_cast<int>(block.rows)], block.site, batch.noise ? block.rate : 0};
  }
  at::Tensor room(int64_t rows, int64_t width) const { return backend().scratch({rows, width}, type()); }
  void keep(std::initializer_list<at::Tensor> rows) const {
    if (kept != nullptr) kept->rows = rows;
  }
  // The same values, free to be overwritten: a copy, if anything else still holds the tensor.
  at::Tensor own(at::Tensor& tensor) const {
    if (tensor.use_count() == 1) return std::move(tensor);
    return backend().scratch(tensor.sizes(), tensor.scalar_type()).copy_(tensor);
  }
};

// Of a parameter that a block lacks: zeros to read, or somewhere to add its gradient.
inline at::Tensor or_zeros(const at::Tensor& vector, const at::Tensor& matrix) {
  return vector.defined() ? vector : matrix.new_zeros({matrix.size(1)}, at::kFloat);
}

struct BackwardTurn : Turn {
  const Weights& gradients;  // undefined for a parameter that is frozen
  std::vector<Value>& values;

  Value& input(size_t index) const { return values[block.inputs[index]]; }
  bool wants(size_t index) const { return block.inputs[index] != kAbsent && input(index).learns; }
  // Adds to the gradient of an input.
  void give(size_t index, const at::Tensor& gradient) const {
    if (!wants(index)) return;
    at::Tensor& sum = input(index).gradient;
    sum = sum.defined() ? own(sum).add_(gradient) : gradient.to(input(index).type);
  }
};

struct BlockKind {
  at::Tensor (*forward)(const Turn& turn, std::vector<at::Tensor>& inputs);
  void (*backward)(const BackwardTurn& turn, at::Tensor& gradient);
};

// By the name that a family gives. Each file of blocks/ enters its own.
std::unordered_map<std::string, BlockKind>& block_kinds();

struct DefineBlock {
  DefineBlock(const char* name, BlockKind kind) { block_kinds().emplace(name, kind); }
};

// A kind that is only a formula in ATen, from its input and some of the batch's columns. Autograd gives its
// backward pass.
template <at::Tensor (*kFormula)(const Turn&, const std::vector<at::Tensor>&),
          at::Tensor Batch::*... kColumns>
constexpr BlockKind by_formula() {
  return {[](const Turn& turn, std::vector<at::Tensor>& inputs) {
            turn.keep({inputs[0]});
            return kFormula(turn, {inputs[0], turn.batch.*kColumns...});
          },
          [](const BackwardTurn& turn, at::Tensor& gradient) {
            const Formula formula = [&](const auto& inputs) { return kFormula(turn, inputs); };
            turn.give(0, differentiate(formula, {turn.kept->rows[0], turn.batch.*kColumns...}, gradient)[0]);
          }};
}

}  // namespace acclimate
