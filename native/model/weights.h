#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/architecture.h"

namespace acclimate {

struct LayerWeights {
  ops::Affine qkv;  // [3 · hidden, hidden]: one product gives queries, keys and values
  ops::Affine attention_output;
  ops::Affine attention_norm;
  ops::Affine expand;
  ops::Affine contract;
  ops::Affine output_norm;

  std::array<ops::Affine*, 4> linears() { return {&qkv, &attention_output, &expand, &contract}; }
};

// The buffer behind a run of stages. Matrices come first, so that weight decay covers one range.
struct FlatBuffer {
  at::Tensor values;
  int64_t matrix_values = 0;
};

// A model's parameters, or their gradients. A copy shares every tensor, which is how an adapted model shares
// its source's frozen stages.
struct Weights {
  Weights(const Architecture& architecture, at::Device device);

  // Points the stages from `depth` up at one new buffer, with any contents, to be trained.
  FlatBuffer allocate_from(int depth);
  // The same, keeping their values.
  FlatBuffer copy_from(int depth);
  // Gives each stage a buffer of its own, so that one that nothing shares can be freed.
  void allocate();
  // Declares that no layer will change again, so that products may keep it in another form.
  void settle();
  void randomize(uint64_t seed, double spread);
  // As transformers starts a new head: small random matrices, and zeros for the rest.
  void reset_head(uint64_t seed);

  // Drops its own copies of the leading stages that equal `other`'s, and returns their depth.
  int share_with(Weights other);
  // Adds labels, and tokens that each start as the mean of the given ones. What was there is kept.
  void grow(int64_t labels, const std::vector<std::vector<int64_t>>& new_tokens, uint64_t seed);

  // By the names of src/checkpoint/types.ts. Undefined for a stage that was never allocated.
  at::Tensor named(const std::string& name) const;

  Architecture architecture;
  at::Device device;
  at::Tensor word;
  at::Tensor position;
  at::Tensor type;
  ops::Affine embedding_norm;
  std::vector<LayerWeights> layers;
  ops::Affine dense;  // sequence heads
  ops::Affine output;
  at::Tensor transitions;  // token heads
  at::Tensor start;
};

}  // namespace acclimate
