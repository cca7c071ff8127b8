#include "model/weights.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <array>

#include "core/failure.h"
#include "core/interrupt.h"

namespace acclimate {
namespace {

struct Parameter {
  std::string name;
  at::Tensor* tensor;
  std::vector<int64_t> shape;
  int stage;
};

std::vector<Parameter> parameters(Weights& weights) {
  const Architecture& a = weights.architecture;
  std::vector<Parameter> all;
  int stage = 0;
  const auto affine = [&](const std::string& name, ops::Affine& layer, const std::vector<int64_t>& shape) {
    all.push_back({name + ".weight", &layer.weight, shape, stage});
    all.push_back({name + ".bias", &layer.bias, {shape[0]}, stage});
  };
  all.push_back({"embeddings.word", &weights.word, {a.vocabulary, a.hidden}, stage});
  all.push_back({"embeddings.position", &weights.position, {a.positions, a.hidden}, stage});
  if (a.token_types > 0) all.push_back({"embeddings.type", &weights.type, {a.token_types, a.hidden}, stage});
  affine("embeddings.norm", weights.embedding_norm, {a.hidden});
  for (LayerWeights& layer : weights.layers) {
    const std::string prefix = "layers." + std::to_string(stage++) + ".";
    affine(prefix + "qkv", layer.qkv, {3 * a.hidden, a.hidden});
    affine(prefix + "attention_output", layer.attention_output, {a.hidden, a.hidden});
    affine(prefix + "attention_norm", layer.attention_norm, {a.hidden});
    affine(prefix + "expand", layer.expand, {a.intermediate, a.hidden});
    affine(prefix + "contract", layer.contract, {a.hidden, a.intermediate});
    affine(prefix + "output_norm", layer.output_norm, {a.hidden});
  }
  ++stage;
  affine("head.output", weights.output, {a.labels, a.hidden});
  if (a.pooling) {
    affine("head.dense", weights.dense, {a.hidden, a.hidden});
  } else {
    all.push_back({"crf.transitions", &weights.transitions, {a.labels, a.labels}, stage});
    all.push_back({"crf.start", &weights.start, {a.labels}, stage});
  }
  return all;
}

FlatBuffer allocate_stages(Weights& weights, int first, int last) {
  constexpr int64_t kCacheLine = 16;
  std::vector<Parameter> chosen = parameters(weights);
  std::erase_if(chosen, [&](const Parameter& p) { return p.stage < first || p.stage > last; });
  std::ranges::stable_partition(chosen, [](const Parameter& p) { return p.shape.size() == 2; });
  FlatBuffer buffer;
  std::vector<int64_t> offsets = {0};
  for (const Parameter& parameter : chosen) {
    const int64_t size = c10::multiply_integers(parameter.shape);
    offsets.push_back(offsets.back() + (size + kCacheLine - 1) / kCacheLine * kCacheLine);
    if (parameter.shape.size() == 2) buffer.matrix_values = offsets.back();
  }
  buffer.values = at::empty({offsets.back()}, at::TensorOptions(weights.device).dtype(at::kFloat));
  for (size_t i = 0; i < chosen.size(); ++i) {
    const int64_t size = c10::multiply_integers(chosen[i].shape);
    *chosen[i].tensor = buffer.values.narrow(0, offsets[i], size).view(chosen[i].shape);
    buffer.values.slice(0, offsets[i] + size, offsets[i + 1]).zero_();
  }
  return buffer;
}

}  // namespace

Weights::Weights(const Architecture& architecture, at::Device device)
    : architecture(architecture), device(device), layers(architecture.layers) {}

FlatBuffer Weights::allocate_from(int depth) {
  for (int layer = std::max(depth - 1, 0); layer < architecture.layers; ++layer) {
    for (ops::Affine* linear : layers[layer].linears()) linear->prepared = nullptr;
  }
  return allocate_stages(*this, depth, architecture.encoder_depth());
}

void Weights::settle() {
  for (LayerWeights& layer : layers) {
    for (ops::Affine* linear : layer.linears()) {
      if (!linear->prepared) linear->prepared = std::make_shared<ops::Prepared>();
    }
  }
}

int Weights::share_with(Weights other) {
  const std::vector<Parameter> own = parameters(*this);
  const std::vector<Parameter> theirs = parameters(other);
  require(own.size() == theirs.size(), "models of one architecture");
  int depth = architecture.encoder_depth();
  for (size_t i = 0; i < own.size() && own[i].stage < depth; ++i) {
    allow_interrupt();
    if (!own[i].tensor->is_same(*theirs[i].tensor) && !own[i].tensor->equal(*theirs[i].tensor))
      depth = own[i].stage;
  }
  for (size_t i = 0; i < own.size() && own[i].stage < depth; ++i) *own[i].tensor = *theirs[i].tensor;
  for (int layer = 0; layer + 1 < depth; ++layer) layers[layer] = other.layers[layer];
  return depth;
}

void Weights::grow(int64_t labels, const std::vector<std::vector<int64_t>>& new_tokens, uint64_t seed) {
  require(labels >= architecture.labels, "no fewer labels");
  Weights before = *this;
  architecture.labels = labels;
  architecture.vocabulary += static_cast<int64_t>(new_tokens.size());
  const int head = architecture.encoder_depth();
  allocate_stages(*this, head, head);
  reset_head(seed);
  if (!new_tokens.empty()) allocate_stages(*this, 0, 0);
  const std::vector<Parameter> from = parameters(before);
  const std::vector<Parameter> to = parameters(*this);
  for (size_t i = 0; i < to.size(); ++i) {
    if (to[i].tensor->is_same(*from[i].tensor)) continue;
    at::Tensor corner = *to[i].tensor;
    for (int64_t axis = 0; axis < corner.dim(); ++axis) corner = corner.narrow(axis, 0, from[i].shape[axis]);
    corner.copy_(*from[i].tensor);
  }
  int64_t row = before.architecture.vocabulary;
  for (const std::vector<int64_t>& pieces : new_tokens) {
    require(!pieces.empty(), "pieces for a new token");
    word[row++].copy_(before.word.index_select(0, at::tensor(pieces, at::kLong).to(device)).mean(0));
  }
}

void Weights::reset_head(uint64_t seed) {
  const at::Generator generator = at::detail::createCPUGenerator(seed);
  for (const Parameter& parameter : parameters(*this)) {
    if (parameter.stage < architecture.encoder_depth()) continue;
    parameter.tensor->zero_();
    if (!parameter.name.ends_with(".weight")) continue;
    parameter.tensor->copy_(at::empty(parameter.shape).normal_(0, 0.02, generator));
  }
}

FlatBuffer Weights::copy_from(int depth) {
  Weights before = *this;
  FlatBuffer buffer = allocate_from(depth);
  const std::vector<Parameter> from = parameters(before);
  const std::vector<Parameter> to = parameters(*this);
  for (size_t i = 0; i < to.size(); ++i) {
    if (to[i].stage >= depth) to[i].tensor->copy_(*from[i].tensor);
  }
  return buffer;
}

void Weights::allocate() {
  for (int stage = 0; stage <= architecture.encoder_depth(); ++stage) allocate_stages(*this, stage, stage);
  settle();
}

void Weights::randomize(uint64_t seed, double spread) {
  const at::Generator generator = at::detail::createCPUGenerator(seed);
  for (const Parameter& parameter : parameters(*this)) {
    allow_interrupt();
    const double mean = parameter.name.ends_with("norm.weight") ? 1 : 0;
    parameter.tensor->copy_(at::empty(parameter.shape).normal_(mean, spread, generator));
  }
}

at::Tensor Weights::named(const std::string& name) const {
  const std::array<std::string, 3> parts = {".query.", ".key.", ".value."};
  for (size_t part = 0; part < parts.size(); ++part) {
    const size_t at = name.find(parts[part]);
    if (at == std::string::npos) continue;
    const at::Tensor qkv = named(std::string(name).replace(at, parts[part].size(), ".qkv."));
    return qkv.defined() ? qkv.chunk(3)[part] : qkv;
  }
  Weights shared = *this;
  for (const Parameter& parameter : parameters(shared)) {
    if (parameter.name == name) return *parameter.tensor;
  }
  throw Failure("ENGINE_FAILED", "The engine has no parameter named " + name + ".");
}

}  // namespace acclimate
