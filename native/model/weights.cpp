#include "model/weights.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include "core/failure.h"
#include "core/interrupt.h"

namespace acclimate {

Weights::Weights(std::shared_ptr<const Architecture> architecture, at::Device device)
    : architecture(std::move(architecture)), device(device), all(this->architecture->parameters.size()) {}

// This order is part of a checkpoint's format: matrices first, and the output first in the head.
std::vector<int> Weights::laid_out(int first, int last) const {
  const std::vector<Parameter>& listed = architecture->parameters;
  std::vector<int> chosen;
  for (int i = 0; i < std::ssize(listed); ++i) {
    if (listed[i].stage >= first && listed[i].stage <= last && listed[i].whole == kAbsent)
      chosen.push_back(i);
  }
  std::ranges::stable_sort(chosen, {}, [&](int i) {
    return std::tuple(!listed[i].is_matrix(), listed[i].stage, !listed[i].name.starts_with("head.output."));
  });
  return chosen;
}

FlatBuffer Weights::allocate(int first, int last) {
  constexpr int64_t kCacheLine = 16;
  const std::vector<Parameter>& listed = architecture->parameters;
  const std::vector<int> chosen = laid_out(first, last);
  FlatBuffer buffer;
  std::vector<int64_t> offsets = {0};
  for (const int i : chosen) {
    offsets.push_back(offsets.back() +
                      (c10::multiply_integers(listed[i].shape) + kCacheLine - 1) / kCacheLine * kCacheLine);
    const FlatBuffer::Part part{offsets.back(), listed[i].is_matrix(), listed[i].is_by_label()};
    if (part.matrices) buffer.matrix_values = part.end;
    if (!buffer.parts.empty() && buffer.parts.back().matrices == part.matrices &&
        buffer.parts.back().by_label == part.by_label) {
      buffer.parts.pop_back();
    }
    buffer.parts.push_back(part);
  }
  buffer.values = at::empty({offsets.back()}, at::TensorOptions(device).dtype(at::kFloat));
  for (size_t at = 0; at < chosen.size(); ++at) {
    const std::vector<int64_t>& shape = listed[chosen[at]].shape;
    const int64_t size = c10::multiply_integers(shape);
    all[chosen[at]] = {buffer.values.narrow(0, offsets[at], size).view(shape)};
    buffer.values.slice(0, offsets[at] + size, offsets[at + 1]).zero_();
  }
  for (size_t i = 0; i < listed.size(); ++i) {
    const auto& [name, shape, stage, whole, first_row] = listed[i];
    if (whole != kAbsent && stage >= first && stage <= last)
      all[i] = {all[whole].values.narrow(0, first_row, shape[0])};
  }
  return buffer;
}

void Weights::allocate() {
  for (int stage = 0; stage <= architecture->encoder_depth(); ++stage) allocate(stage, stage);
  settle();
}

FlatBuffer Weights::copy_from(int depth) {
  const Weights before = *this;
  FlatBuffer buffer = allocate_from(depth);
  for (const int i : laid_out(depth, architecture->encoder_depth())) all[i].values.copy_(before[i]);
  return buffer;
}

void Weights::settle() {
  for (Weight& weight : all) {
    if (!weight.forms && weight.values.dim() > 1) weight.forms = std::make_shared<Weight::Forms>();
  }
}

void Weights::reset(int depth, uint64_t seed, double spread) {
  const at::Generator generator = at::detail::createCPUGenerator(seed);
  for (const int i : laid_out(depth, architecture->encoder_depth())) {
    allow_interrupt();
    const Parameter& parameter = architecture->parameters[i];
    if (parameter.is_matrix() && !parameter.is_crf()) {
      all[i].values.copy_(at::empty(parameter.shape).normal_(0, spread, generator));
    } else {
      all[i].values.fill_(parameter.name.ends_with("norm.weight") ? 1 : 0);
    }
  }
}

int Weights::share_with(const Weights& other) {
  require(all.size() == other.all.size(), "models of one architecture");
  const std::vector<Parameter>& listed = architecture->parameters;
  int depth = architecture->encoder_depth();
  for (int i = 0; i < std::ssize(all); ++i) {
    allow_interrupt();
    if (listed[i].stage < depth && !other[i].is_same(all[i].values) && !other[i].equal(all[i].values))
      depth = listed[i].stage;
  }
  for (size_t i = 0; i < all.size(); ++i) {
    if (listed[i].stage < depth) all[i] = other.all[i];
  }
  return depth;
}

Weights Weights::grown(std::shared_ptr<const Architecture> larger, const std::vector<int64_t>& origins,
                       const std::vector<std::vector<int64_t>>& new_tokens, uint64_t seed) const {
  require(larger->parameters.size() == all.size() && larger->labels == std::ssize(origins) &&
              larger->vocabulary == architecture->vocabulary + std::ssize(new_tokens),
          "the same model, with these labels and tokens");
  require(std::ranges::all_of(origins, [&](int64_t label) { return label < architecture->labels; }),
          "origins among the model's labels");
  Weights result = *this;
  result.architecture = std::move(larger);
  const int head = architecture->encoder_depth();
  result.allocate(head, head);
  result.reset(head, seed);
  if (!new_tokens.empty()) result.allocate(0, 0);
  const at::Tensor origin = at::tensor(origins, at::kLong).to(device);
  const at::Tensor kept = origin.ge(0).nonzero().squeeze(1);
  const at::Tensor from = origin.index_select(0, kept);
  for (int i = 0; i < std::ssize(all); ++i) {
    const Parameter& parameter = architecture->parameters[i];
    at::Tensor old = all[i].values;
    if (result[i].is_same(old)) continue;
    if (parameter.is_crf() && parameter.is_matrix())
      old = old.new_zeros({old.size(0), origin.size(0)}).index_copy_(1, kept, old.index_select(1, from));
    if (parameter.is_by_label()) {
      result[i].index_copy_(0, kept, old.index_select(0, from));
    } else {
      result[i].narrow(0, 0, old.size(0)).copy_(old);
    }
  }
  const at::Tensor words = result.named("embeddings.word");
  int64_t row = architecture->vocabulary;
  for (const std::vector<int64_t>& pieces : new_tokens) {
    require(!pieces.empty(), "pieces for a new token");
    words[row++].copy_(words.index_select(0, at::tensor(pieces, at::kLong).to(device)).mean(0));
  }
  result.settle();
  return result;
}

void Weights::mix_words(const Weights& other, const std::vector<int32_t>& starts,
                        const std::vector<int32_t>& pieces, const std::vector<float>& factors,
                        uint64_t seed) const {
  require(std::ssize(starts) == architecture->vocabulary && !pieces.empty(), "pieces for every word");
  const at::Tensor table = other.named("embeddings.word").cpu();
  const at::Tensor random =
      at::empty({std::max<int64_t>(std::ranges::max(pieces) + 1 - table.size(0), 0), table.size(1)})
          .normal_(0, table.std().item<double>(), at::detail::createCPUGenerator(seed));
  const auto bags = at::embedding_bag(at::cat({table, random}), at::tensor(pieces), at::tensor(starts), false,
                                      /*mode: sum*/ 0, false, at::tensor(factors));
  named("embeddings.word").copy_(std::get<0>(bags));
}

at::Tensor Weights::named(const std::string& name) const {
  const auto found = architecture->by_name.find(name);
  if (found == architecture->by_name.end())
    throw Failure("ENGINE_FAILED", "The engine has no parameter named " + name + ".");
  return all[found->second].values;
}

std::vector<at::Tensor> Weights::tensors(int from, int to) const {
  std::vector<at::Tensor> chosen;
  for (size_t i = 0; i < all.size(); ++i) {
    const Parameter& parameter = architecture->parameters[i];
    if (parameter.stage >= from && parameter.stage < to && parameter.whole == kAbsent)
      chosen.push_back(all[i].values);
  }
  return chosen;
}

}  // namespace acclimate
