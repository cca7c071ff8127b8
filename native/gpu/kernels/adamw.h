// The step of train/adamw.h in three launches, which decide on the device whether it is taken.
//
// fp16 would flush small gradients to 0, so there the loss is multiplied by a power of two. If that makes a
// gradient overflow, the step is skipped and the power halved; after kCalmSteps without, it is doubled.
#pragma once

#include "gpu/kernels/values.h"

namespace acclimate::gpu {

struct Progress {
  static constexpr int kLoss = 0;  // places in a tensor of floats
  static constexpr int kLossScale = 1;

  float scaled_loss;  // the step's micro-batches add to it
  float loss_scale;
  float loss;
  float overflowed;  // 0 or 1
  float failed;      // 0 or 1: the loss or the gradient is not finite, and no scale would help
  float calm_steps;
  float gradient_factor;  // undoes the scale, and clips
  float mean_correction;  // 1 / (1 − β₁ᵗ)
  float root_correction;  // 1 / √(1 − β₂ᵗ)
};

// partial[b] ← the sum of squares of block b's `stretch` quads of the unscaled gradient.
struct SumSquares {
  static constexpr int kThreads = 512;
  Values gradient;
  int64_t quads;
  int stretch;
  const Progress* progress;
  float* partial;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const int64_t first = int64_t{block.index()} * stretch;
    const float unscale = 1 / progress->loss_scale;
    const float sum = sum_of(block, stretch, [&](int q) {
      if (first + q >= quads) return 0.0F;
      const Quad g = gradient.load(first + q) * Quad{{unscale, unscale, unscale, unscale}};
      return (g * g).sum();
    });
    block.each(1, [&](int) { partial[block.index()] = sum; });
  }
};

// One block.
struct JudgeStep {
  static constexpr int kThreads = 256;
  static constexpr float kCalmSteps = 1000;
  static constexpr float kLargestScale = 65536;
  const float* partial;
  int count;
  bool scales;
  float clip_norm;
  double beta1;
  double beta2;
  float* steps;
  Progress* progress;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const float norm = sqrtf(sum_of(block, count, [&](int index) { return partial[index]; }));
    block.each(1, [&](int) { judge(*progress, norm); });
  }

  ACCLIMATE_DEVICE void judge(Progress& p, float norm) const {
    const auto finite = [](float x) { return fabsf(x) < -kNever; };
    p.loss = p.scaled_loss / p.loss_scale;
    const bool overflowed = finite(p.loss) && !finite(norm) && p.loss_scale > 1;
    const bool good = finite(p.loss) && finite(norm);
    p.overflowed = overflowed ? 1 : 0;
    p.failed = good || overflowed ? 0 : 1;
    p.calm_steps = good ? p.calm_steps + 1 : 0;
    if (overflowed) p.loss_scale /= 2;
    if (!good) return;
    p.gradient_factor = 1 / (p.loss_scale * (clip_norm > 0 ? fmaxf((norm + 1e-6F) / clip_norm, 1) : 1));
    *steps += 1;
    p.mean_correction = static_cast<float>(1 / (1 - pow(beta1, double{*steps})));
    p.root_correction = static_cast<float>(1 / sqrt(1 - pow(beta2, double{*steps})));
    if (!scales || p.calm_steps < kCalmSteps) return;
    p.loss_scale = fminf(2 * p.loss_scale, kLargestScale);
    p.calm_steps = 0;
  }
};

// A block for each kThreads quads. It leaves the true gradient, and the 16-bit copy that the products read.
struct UpdateWeights {
  static constexpr int kThreads = 256;
  int64_t quads;
  int64_t matrix_quads;
  Values weights;
  Values halves;  // of the matrices; may be empty
  Values gradient;
  Values mean;
  Values square;
  float rate;
  float decay;
  float mean_share;    // 1 − β₁
  float square_share;  // 1 − β₂
  float epsilon;
  const Progress* progress;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const Progress p = *progress;
    if (p.overflowed != 0 || p.failed != 0) return;
    block.each(kThreads, [&](int item) {
      const int64_t q = int64_t{block.index()} * kThreads + item;
      if (q >= quads) return;
      const Quad scaled = gradient.load(q);
      const Quad old_mean = mean.load(q);
      const Quad old_square = square.load(q);
      const Quad old = weights.load(q);
      const Quad g = quad_of([&](int k) { return scaled[k] * p.gradient_factor; });
      const Quad m = quad_of([&](int k) { return old_mean[k] + mean_share * (g[k] - old_mean[k]); });
      const Quad v =
          quad_of([&](int k) { return old_square[k] + square_share * (g[k] * g[k] - old_square[k]); });
      const float own_decay = q < matrix_quads ? decay : 0;
      const Quad updated = quad_of([&](int k) {
        const float direction = m[k] * p.mean_correction / (sqrtf(v[k]) * p.root_correction + epsilon);
        return old[k] - rate * (direction + own_decay * old[k]);
      });
      if (p.gradient_factor != 1) gradient.store(q, g);
      mean.store(q, m);
      square.store(q, v);
      weights.store(q, updated);
      if (halves.data != nullptr && q < matrix_quads) halves.store(q, updated);
    });
  }
};

}  // namespace acclimate::gpu
