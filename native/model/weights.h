#pragma once

#include <limits>

#include "backend/backend.h"
#include "model/architecture.h"

namespace acclimate {

// The buffer behind a run of stages. Matrices come first, so that weight decay covers one range.
struct FlatBuffer {
  // Neighbouring parameters that an optimiser treats alike.
  struct Part {
    int64_t end;
    bool matrices;
    bool by_label;
  };

  at::Tensor values;
  int64_t matrix_values = 0;
  std::vector<Part> parts;
};

// A model's parameters, or their gradients. A copy shares every tensor, which is how an adapted model shares
// its source's frozen stages.
struct Weights {
  Weights(std::shared_ptr<const Architecture> architecture, at::Device device);

  // Points the stages from `depth` up at one new buffer, with any contents, to be trained.
  FlatBuffer allocate_from(int depth) { return allocate(depth, architecture->encoder_depth()); }
  // The same, keeping their values.
  FlatBuffer copy_from(int depth);
  // Gives each stage a buffer of its own, so that one that nothing shares can be freed.
  void allocate();
  // Declares that no parameter will change again, so that products may keep it in another form.
  void settle();
  // As transformers starts the stages from `depth` up: small random matrices, gains of 1, and zeros for the
  // rest.
  void reset(int depth, uint64_t seed, double spread = 0.02);

  // Drops its own copies of the leading stages that equal `other`'s, and returns their depth.
  int share_with(const Weights& other);
  // With other labels, each of which starts as the old one that `origins` names, or anew at -1; and with more
  // tokens, each of which starts as the mean of the given ones.
  Weights grown(std::shared_ptr<const Architecture> larger, const std::vector<int64_t>& origins,
                const std::vector<std::vector<int64_t>>& new_tokens, uint64_t seed) const;

  // Sets the table of words from another model's. Row i is Σ factor · table[piece], over the entries from
  // starts[i] to the next start. A piece past that table's end stands for a random row, drawn from the seed.
  void mix_words(const Weights& other, const std::vector<int32_t>& starts, const std::vector<int32_t>& pieces,
                 const std::vector<float>& factors, uint64_t seed) const;

  // Undefined for kAbsent, and for a stage that was never allocated.
  at::Tensor operator[](int index) const { return index == kAbsent ? at::Tensor() : all[index].values; }
  at::Tensor named(const std::string& name) const;
  // Those of the stages from `from` up to, but without, `to`, in the order in which a checkpoint has them.
  std::vector<at::Tensor> tensors(int from, int to = std::numeric_limits<int>::max()) const;
  const Backend& backend() const { return Backend::on(device); }

  std::shared_ptr<const Architecture> architecture;
  at::Device device;
  std::vector<Weight> all;  // by parameter

 private:
  FlatBuffer allocate(int first, int last);
  // Those that own their values, in the order of their buffer.
  std::vector<int> laid_out(int first, int last) const;
};

}  // namespace acclimate
