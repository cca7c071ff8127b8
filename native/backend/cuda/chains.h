// ChainKernels on a GPU, over the launches of crf.h.
#pragma once

#include "backend/cuda/crf.h"
#include "backend/cuda/resident.h"

namespace acclimate::gpu {

class CudaChains final : public ChainKernels {
 public:
  CudaChains(const crf::Scheme& scheme, at::Device device) : crf_(scheme, device), tags_(scheme.tags) {}

  std::vector<std::vector<crf::Entity>> decode(const crf::Moves& moves, std::span<const crf::Chain> chains,
                                               crf::Decoder decoder) override;
  std::vector<BuiltChart> build(const crf::Moves& moves, std::span<const crf::Chain> chains, double threshold,
                                std::span<const int32_t> sequences) override;
  void forget(std::span<const int32_t> sequences) override { resident_.forget(sequences); }
  void stage(const Packed& batch, std::span<const int32_t> sequences, const ChartOf& chart_of,
             at::Tensor& charts) override;
  void add_loss(const ChartLoss& loss) const override;

 private:
  Crf crf_;
  int tags_;
  Resident resident_;
};

}  // namespace acclimate::gpu
