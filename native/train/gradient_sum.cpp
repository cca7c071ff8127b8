#include "train/gradient_sum.h"

#include <ATen/ops/zeros.h>

#include "team/nccl.h"

namespace acclimate {

GradientSum::GradientSum(std::shared_ptr<const Team> team, const Weights& gradients, const FlatBuffer& flat,
                         int depth)
    : team_(std::move(team)),
      waits_(gradients.backend().waits()),
      top_stage_(gradients.architecture->encoder_depth() - 1) {
  // The head's matrices lie after the top layer's, and are final before them.
  int64_t end = flat.matrix_values;
  for (int stage = top_stage_; stage >= std::max(depth, 1); --stage, ++layers_) {
    int64_t begin = end;
    for (const at::Tensor& each : gradients.tensors(stage, stage + 1))
      begin = std::min(begin, each.storage_offset());
    buckets_.push_back(flat.values.slice(0, begin, end));
    end = begin;
  }
  if (end > 0) buckets_.push_back(flat.values.slice(0, 0, end));
  buckets_.push_back(flat.values.slice(0, flat.matrix_values));
  if (team_->size() > 1 && gradients.device.is_cuda() && !team_->nccl) {
    team_->nccl = Nccl::connect(*team_, gradients.device);
  }
}

void GradientSum::begin_step() { sent_ = 0; }

void GradientSum::send(size_t buckets) {
  for (; sent_ < buckets; ++sent_) team_->start_sum(buckets_[sent_]);
}

void GradientSum::passed(int stage, bool last) {
  if (team_->size() == 1 || stage == 0 || stage > top_stage_) return;
  if (team_->nccl) {
    team_->nccl->mark(top_stage_ - stage);
  } else if (waits_ && last) {
    send(top_stage_ - stage + 1);
  }
}

void GradientSum::end_step(const at::Tensor& totals, bool has_run) {
  if (team_->size() == 1) return;
  Nccl* nccl = team_->nccl.get();
  if (nccl == nullptr) {
    send(buckets_.size());
    // It ends after the buckets, and fails if any of them did.
    team_->sum(totals);
    return;
  }
  // NCCL cannot be interrupted, so the hosts first learn through MPI that every rank has come this far.
  team_->start_sum(at::zeros({1}, at::kFloat)).get();
  // The host is ahead of the device, so the backward pass is still running.
  nccl->mark(layers_);
  for (size_t i = 0; i < buckets_.size(); ++i)
    nccl->sum_after(has_run ? std::min(i, layers_) : layers_, buckets_[i]);
  nccl->sum_after(layers_, totals);
  nccl->join();
}

}  // namespace acclimate
