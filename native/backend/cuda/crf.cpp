#include "backend/cuda/crf.h"

#include "backend/cuda/kernels/charts.h"
#include "backend/cuda/kernels/scans.h"
#include "backend/cuda/launch.h"

namespace acclimate::gpu {
namespace {

Chains view_of(const MoveScores& scores, const ChainBatch& chains, const at::Tensor& closes) {
  require(chains.logits.size(1) == closes.numel(), "logits for the scheme's tags");
  return {.count = static_cast<int>(chains.starts.numel() - 1),
          .tags = static_cast<int>(closes.numel()),
          .starts = pointer<int32_t>(chains.starts),
          .cuts = pointer<int32_t>(chains.cuts),
          .logits = pointer<float>(chains.logits),
          .inverse_temperature = static_cast<float>(chains.inverse_temperature),
          .moves = pointer<float>(scores.moves),
          .moves_back = pointer<float>(scores.moves_back),
          .closes = pointer<uint8_t>(closes)};
}

ScanResult room_for(const ChainBatch& chains) {
  const at::Device device = chains.logits.device();
  const auto matrix = [&] { return scratch(device, chains.logits.sizes()); };
  return {matrix(), matrix(), matrix(), scratch(device, {chains.starts.numel() - 1}, at::kDouble)};
}

Scan view_of(const ScanResult& result, const at::Tensor& charts = {}) {
  return {pointer<uint32_t>(charts), pointer<float>(result.forward), pointer<float>(result.incoming),
          pointer<float>(result.marginals), pointer<double>(result.log_partitions)};
}

}  // namespace

Crf::Crf(const crf::Scheme& scheme, at::Device device)
    : tags_(scheme.tags),
      opens_(uploaded(device, scheme.opens)),
      follows_(uploaded(device, scheme.follows)),
      closes_(uploaded(device, scheme.closes)),
      joins_(uploaded(device, scheme.joins)),
      types_(uploaded(device, scheme.types)) {}

int64_t Crf::words() const { return chart_words(tags_); }

MoveScores Crf::score(const at::Tensor& transitions, const at::Tensor& start) const {
  MoveScores scores{scratch(device(), {tags_ + 2, tags_}), scratch(device(), {tags_, tags_})};
  launch(device(), tags_ + 2,
         ScoreMoves{.tags = tags_,
                    .follows = pointer<uint8_t>(follows_),
                    .opens = pointer<uint8_t>(opens_),
                    .transitions = pointer<float>(transitions),
                    .start = pointer<float>(start),
                    .moves = pointer<float>(scores.moves),
                    .moves_back = pointer<float>(scores.moves_back)});
  return scores;
}

MoveScores Crf::upload(const crf::Moves& moves) const {
  const std::vector<float> scores(moves.scores(0), moves.scores(tags_) + tags_);
  const at::Tensor rows = uploaded(device(), scores).view({tags_ + 1, tags_});
  return score(rows, rows.select(0, tags_));
}

ChainBatch Crf::upload(std::span<const crf::Chain> chains) const {
  std::vector<int32_t> starts = {0};
  std::vector<int32_t> cuts;
  std::vector<float> logits;
  for (const crf::Chain& chain : chains) {
    starts.push_back(starts.back() + chain.length);
    cuts.push_back((chain.cut_before ? crf::kCutBefore : 0) | (chain.cut_after ? crf::kCutAfter : 0));
    logits.insert(logits.end(), chain.logits, chain.logits + static_cast<size_t>(chain.length) * tags_);
  }
  return {uploaded(device(), starts), uploaded(device(), cuts),
          uploaded(device(), logits).view({starts.back(), tags_}), chains.front().inverse_temperature};
}

ScanResult Crf::scan(const MoveScores& scores, const ChainBatch& chains, const at::Tensor& charts) const {
  ScanResult result = room_for(chains);
  const Chains view = view_of(scores, chains, closes_);
  launch(device(), view.count, Marginals{view, {view_of(result, charts), {}}});
  return result;
}

at::Tensor Crf::viterbi(const MoveScores& scores, const ChainBatch& chains) const {
  const ScanResult room = room_for(chains);
  at::Tensor path = scratch(device(), {chains.logits.size(0)}, at::kInt);
  const Chains view = view_of(scores, chains, closes_);
  launch(device(), view.count, Viterbi{view, view_of(room), pointer<int32_t>(path)});
  return path;
}

at::Tensor Crf::build_charts(const MoveScores& scores, const ChainBatch& chains, const at::Tensor& owners,
                             double threshold) const {
  const at::Tensor path = viterbi(scores, chains);
  const ScanResult all = scan(scores, chains);
  at::Tensor charts = scratch(device(), {owners.numel(), words()}, at::kInt);
  launch(device(), owners.numel(),
         ChoosePairs{.chains = view_of(scores, chains, closes_),
                     .scan = view_of(all),
                     .owners = pointer<int32_t>(owners),
                     .path = pointer<int32_t>(path),
                     .tail = static_cast<float>(1 - threshold),
                     .charts = pointer<uint32_t>(charts)});
  return charts;
}

void Crf::add_chart_loss(const MoveScores& scores, const ChainBatch& chains, const at::Tensor& charts,
                         const at::Tensor& weight, const ChartSums& sums) const {
  const ScanResult first = room_for(chains);
  const ScanResult second = room_for(chains);
  const Chains view = view_of(scores, chains, closes_);
  const Scan all = view_of(first);
  const Scan charted = view_of(second, charts);
  launch(device(), 2 * view.count, Marginals{view, {all, charted}});
  launch(device(), view.count,
         AddChartLoss{view, all, charted, pointer<float>(weight), pointer<float>(sums.losses),
                      pointer<float>(sums.logit_gradient)});

  constexpr int kMostPartialSums = 1 << 20;
  const int moves = (tags_ + 1) * tags_;
  const int groups = std::clamp(kMostPartialSums / moves, 1, view.count);
  const at::Tensor partial = scratch(device(), {groups, moves});
  launch(device(), groups * blocks_for(moves, CountMoves::kThreads),
         CountMoves{view, all, charted, pointer<float>(weight), groups, pointer<float>(partial)});
  add_rows(partial, {sums.transition_gradient, sums.start_gradient});
}

at::Tensor Crf::weigh_entities(const MoveScores& scores, const ChainBatch& chains,
                               const at::Tensor& entities) const {
  const int64_t count = entities.numel() / 4;
  const ScanResult all = scan(scores, chains);
  const at::Tensor masses = scratch(device(), {count, 2, tags_});
  at::Tensor probabilities = scratch(device(), {count});
  launch(device(), count,
         WeighEntities{.chains = view_of(scores, chains, closes_),
                       .scan = view_of(all),
                       .joins = pointer<uint8_t>(joins_),
                       .types = pointer<int32_t>(types_),
                       .entities = pointer<int32_t>(entities),
                       .masses = pointer<float>(masses),
                       .probabilities = pointer<float>(probabilities)});
  return probabilities;
}

}  // namespace acclimate::gpu
