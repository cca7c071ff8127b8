#include "gpu/optimizer.h"

#include <ATen/ops/empty.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "gpu/kernels/adamw.h"
#include "gpu/launch.h"
#include "infer/logits.h"

namespace acclimate::gpu {
namespace {

constexpr float kFirstLossScale = 4096;
constexpr int64_t kMostSums = 1024;

}  // namespace

Optimizer::Optimizer(const AdamW& adam, at::ScalarType type)
    : adam_(adam),
      sums_(scratch(adam.weights().values.device(), {kMostSums})),
      progress_(adam.weights().values.new_zeros({sizeof(Progress) / sizeof(float)})),
      loss_scale_(progress_.select(0, Progress::kLossScale).fill_(type == at::kHalf ? kFirstLossScale : 1)),
      scaled_loss_(progress_.select(0, Progress::kLoss)) {
  if (type != at::kFloat) halves_ = adam.weights().values.narrow(0, 0, adam.weights().matrix_values).to(type);
}

void Optimizer::lend_halves(Weights& weights) const {
  for (LayerWeights& layer : weights.layers) {
    for (ops::Affine* linear : layer.linears()) {
      const at::Tensor& weight = linear->weight;
      if (!halves_.defined() || !weight.is_alias_of(adam_.weights().values)) continue;
      linear->halves = halves_.narrow(0, weight.storage_offset(), weight.numel()).view(weight.sizes());
    }
  }
}

void Optimizer::refresh_halves() const {
  if (halves_.defined()) halves_.copy_(adam_.weights().values.narrow(0, 0, halves_.numel()));
}

void Optimizer::step(const at::Tensor& gradients, double learning_rate) {
  const at::Device device = gradients.device();
  const AdamSettings& settings = adam_.settings();
  const AdamW::State& state = adam_.state();
  auto* progress = pointer<Progress>(progress_);
  const int64_t quads = gradients.numel() / 4;
  const int64_t stretch = std::max<int64_t>(blocks_for(quads, kMostSums), SumSquares::kThreads);
  const int64_t sums = blocks_for(quads, stretch);
  launch(device, sums,
         SumSquares{values(gradients), quads, static_cast<int>(stretch), progress, pointer<float>(sums_)});
  launch(device, 1,
         JudgeStep{.partial = pointer<float>(sums_),
                   .count = static_cast<int>(sums),
                   .scales = halves_.defined() && halves_.scalar_type() == at::kHalf,
                   .clip_norm = static_cast<float>(settings.clip_norm),
                   .beta1 = settings.beta1,
                   .beta2 = settings.beta2,
                   .steps = pointer<float>(state.steps),
                   .progress = progress});
  launch(device, blocks_for(quads, UpdateWeights::kThreads),
         UpdateWeights{.quads = quads,
                       .matrix_quads = adam_.weights().matrix_values / 4,
                       .weights = values(adam_.weights().values),
                       .halves = values(halves_),
                       .gradient = values(gradients),
                       .mean = values(state.mean),
                       .square = values(state.square),
                       .rate = static_cast<float>(learning_rate),
                       .decay = static_cast<float>(settings.weight_decay),
                       .mean_share = static_cast<float>(1 - settings.beta1),
                       .square_share = static_cast<float>(1 - settings.beta2),
                       .epsilon = static_cast<float>(settings.epsilon),
                       .progress = progress});

  const c10::DeviceGuard guard(device);
  Report report{at::empty(progress_.sizes(), at::dtype(at::kFloat).pinned_memory(device.is_cuda())),
                c10::Event(device.type())};
  report.progress.copy_(progress_, /*non_blocking=*/true);
  if (device.is_cuda()) report.arrived.record(c10::impl::VirtualGuardImpl(device.type()).getStream(device));
  reports_.push_back(std::move(report));
}

void Optimizer::collect(size_t most_running, History& history) {
  // An emulated report arrives as late as it may.
  const bool real = progress_.is_cuda();
  while (reports_.size() > most_running || (real && !reports_.empty() && reports_.front().arrived.query())) {
    if (real) reports_.front().arrived.synchronize();
    const Progress progress = *pointer<Progress>(reports_.front().progress);
    reports_.pop_front();
    if (progress.failed != 0) throw not_finite();
    history.add(progress.loss);
    history.overflows += progress.overflowed != 0 ? 1 : 0;
  }
}

}  // namespace acclimate::gpu
