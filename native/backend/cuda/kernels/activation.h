// The kernels of backend/backend.h, on [rows, 4 · quads].
#pragma once

#include "backend/activation.h"
#include "backend/cuda/kernels/values.h"

namespace acclimate::gpu {

struct Curve {
  float value;
  float slope;
};

ACCLIMATE_DEVICE Curve activate(Activation f, float x) {
  if (f == Activation::kGelu) {
    const float cumulative = 0.5F + 0.5F * erff(x * 0.707106781F);
    return {x * cumulative, cumulative + x * 0.398942280F * expf(-0.5F * x * x)};
  }
  if (f == Activation::kRelu) return {x < 0 ? 0 : x, x > 0 ? 1.0F : 0.0F};
  constexpr float kRoot = 0.797884561F;  // √(2 / π)
  constexpr float kCubic = 0.044715F;
  const float t = tanhf(f == Activation::kTanh ? x : kRoot * x * (1 + kCubic * x * x));
  if (f == Activation::kTanh) return {t, 1 - t * t};
  return {0.5F * x * (1 + t), 0.5F * (1 + t) + 0.5F * x * (1 - t * t) * kRoot * (1 + 3 * kCubic * x * x)};
}

// A block for each row. `slope` may be empty.
struct BiasActivation {
  static constexpr int kThreads = 256;
  Activation f;
  int quads;
  Values x;
  Values bias;
  Values slope;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const int64_t first = int64_t{block.index()} * quads;
    block.each(quads, [&](int q) {
      const Quad in = x.load(first + q) + bias.load(q);
      const Curve out[4] = {activate(f, in[0]), activate(f, in[1]), activate(f, in[2]), activate(f, in[3])};
      x.store(first + q, quad_of([&](int k) { return out[k].value; }));
      if (slope.data != nullptr) slope.store(first + q, quad_of([&](int k) { return out[k].slope; }));
    });
  }
};

// A block for each group and each kThreads quads. Group g has rows g, g + groups, …, and sets their sum as
// row g of `partial`.
struct ActivationBackward {
  static constexpr int kThreads = 256;
  int rows;
  int quads;
  int groups;
  Values gradient;
  Values slope;
  Values partial;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const int64_t group = block.index() % groups;
    block.each(kThreads, [&](int item) {
      const int q = block.index() / groups * kThreads + item;
      if (q >= quads) return;
      Quad sum{};
      for (int64_t row = group; row < rows; row += groups) {
        const Quad product = gradient.load(row * quads + q) * slope.load(row * quads + q);
        gradient.store(row * quads + q, product);
        sum = sum + product;
      }
      partial.store(group * quads + q, sum);
    });
  }
};

}  // namespace acclimate::gpu
