// The CRF on the host, a chain at a time on each thread.
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "backend/backend.h"
#include "backend/parallel.h"
#include "core/finite.h"
#include "crf/chart.h"

namespace acclimate {
namespace {

class HostChains final : public ChainKernels {
 public:
  explicit HostChains(const crf::Scheme& scheme) : scheme_(scheme) {}

  std::vector<std::vector<crf::Entity>> decode(const crf::Moves& moves, std::span<const crf::Chain> chains,
                                               crf::Decoder decoder) override {
    std::vector<std::vector<crf::Entity>> found(chains.size());
    parallel_for(0, std::ssize(chains), 4, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) found[i] = crf::decode(moves, chains[i], decoder);
    });
    return found;
  }

  std::vector<BuiltChart> build(const crf::Moves& moves, std::span<const crf::Chain> chains, double threshold,
                                std::span<const int32_t>) override {
    const crf::Moves unscored(scheme_, nullptr, nullptr);
    std::vector<BuiltChart> built(chains.size());
    parallel_for(0, std::ssize(chains), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        built[i].chart = crf::build_chart(moves, chains[i], threshold);
        built[i].log_paths = crf::log_path_count(unscored, chains[i], built[i].chart);
      }
    });
    return built;
  }

  void stage(const Packed&, std::span<const int32_t> sequences, const ChartOf& chart_of,
             at::Tensor&) override {
    staged_.resize(sequences.size());
    std::ranges::transform(sequences, staged_.begin(), chart_of);
  }

  void add_loss(const ChartLoss& loss) const override {
    const crf::Moves moves(scheme_, finite_on_host(loss.transitions).const_data_ptr<float>(),
                           finite_on_host(loss.start).const_data_ptr<float>());
    const int64_t tags = moves.tags();
    const int64_t parts = std::min<int64_t>(std::ssize(staged_), at::get_num_threads());
    const auto weight = loss.weight.item<double>();
    const at::Tensor logits = finite_on_host(loss.logits);
    const at::Tensor cuts = loss.batch.cuts.cpu();
    const at::Tensor logit_gradient = at::zeros(logits.sizes(), at::kFloat);
    const at::Tensor move_gradients = at::zeros({parts, moves.states(), tags}, at::kDouble);
    std::vector<double> losses(staged_.size());

    // Each part has its own sum and a fixed share of the sequences, so one thread count gives one result.
    parallel_for(0, parts, 1, [&](int64_t begin, int64_t end) {
      for (int64_t part = begin; part < end; ++part) {
        for (size_t i = part; i < staged_.size(); i += parts) {
          const int64_t first = loss.batch.unit_offsets[i] * tags;
          const int32_t cut = cuts.const_data_ptr<int32_t>()[i];
          const crf::Chain chain{logits.const_data_ptr<float>() + first, staged_[i].length(),
                                 1 / loss.temperature, (cut & crf::kCutBefore) != 0,
                                 (cut & crf::kCutAfter) != 0};
          losses[i] =
              crf::chart_loss(moves, chain, staged_[i], weight, logit_gradient.data_ptr<float>() + first,
                              move_gradients.data_ptr<double>() + part * moves.states() * tags);
        }
      }
    });

    const at::Device device = loss.logits.device();
    loss.losses.add_(at::tensor(losses, at::kDouble).to(device, at::kFloat), weight);
    loss.logit_gradient.add_(logit_gradient.to(device));
    const at::Tensor move_gradient = move_gradients.sum(0).to(device, at::kFloat);
    loss.transition_gradient.add_(move_gradient.narrow(0, 0, tags));
    loss.start_gradient.add_(move_gradient[tags]);
  }

 private:
  const crf::Scheme& scheme_;
  std::vector<crf::Chart> staged_;
};

}  // namespace

std::unique_ptr<ChainKernels> Backend::chains(const crf::Scheme& scheme) const {
  return std::make_unique<HostChains>(scheme);
}

}  // namespace acclimate
