// The CRF of crf/chain.h in fp32, as one block sees one chain. All scans are in log space, and each unit's
// scores are taken from the peak of the unit before, so that they stay small however long the chain is:
//   incoming[j, b] = log Σₐ exp(forward[j − 1, a] + move[a, b])
//   forward[j, b]  = incoming[j, b] − peak[j − 1] + emission[j, b],   peak[j] = max_b forward[j, b]
//   P(yⱼ₋₁ = a | yⱼ = b) = exp(forward[j − 1, a] + move[a, b] − incoming[j, b])
// A chart has a bit for each unit and move, at from · T + to. The moves into a chain's first unit are row 0.
#pragma once

#include "backend/cuda/kernels/block.h"
#include "crf/chain.h"

namespace acclimate::gpu {

constexpr int kChainThreads = 512;

constexpr int chart_words(int tags) { return (tags * tags + 31) / 32; }

struct Chains {
  int count;
  int tags;
  const int32_t* starts;  // [count + 1] into the units
  const int32_t* cuts;    // [count]
  const float* logits;    // [units, T]
  float inverse_temperature;
  const float* moves;       // [T + 2, T], −∞ where the scheme forbids
  const float* moves_back;  // [T, T]: its first rows transposed, so that neighbouring threads read neighbours
  const uint8_t* closes;    // [T]

  // For the scans: two floats for each thread or tag.
  int shared_floats() const { return 2 * (tags > kChainThreads ? tags : kChainThreads); }
};

// A scan over all paths or, with `charts`, over those of each chain's chart. The matrices are [units, T].
struct Scan {
  const uint32_t* charts;  // [units, chart_words(T)], or null
  float* forward;
  float* incoming;
  float* marginals;
  double* log_partitions;  // [count]
};

class Chain {
 public:
  ACCLIMATE_DEVICE Chain(const Chains& all, const Scan& scan, int index)
      : all_(all),
        scan_(scan),
        first_(all.starts[index]),
        length_(all.starts[index + 1] - all.starts[index]),
        cuts_(all.cuts[index]) {}

  ACCLIMATE_DEVICE int length() const { return length_; }
  ACCLIMATE_DEVICE int64_t first() const { return first_; }
  ACCLIMATE_DEVICE bool cut_before() const { return (cuts_ & crf::kCutBefore) != 0; }
  ACCLIMATE_DEVICE int64_t row(int unit) const { return (first_ + unit) * all_.tags; }
  ACCLIMATE_DEVICE const float* forward(int unit) const { return scan_.forward + row(unit); }
  ACCLIMATE_DEVICE float* marginals(int unit) const { return scan_.marginals + row(unit); }
  ACCLIMATE_DEVICE float move(int from, int to) const { return all_.moves[from * all_.tags + to]; }
  ACCLIMATE_DEVICE float opening(int tag) const { return move(all_.tags + (cut_before() ? 1 : 0), tag); }

  // P(y_unit−1 = from, y_unit = to), for unit ≥ 1.
  ACCLIMATE_DEVICE float pair(int unit, int from, int to) const {
    return share(marginals(unit)[to], unit, from, to, move(from, to));
  }

  // Sets forward and incoming. Gives log Z; with kBest, sums are maxima and it gives nothing of use.
  template <bool kBest>
  ACCLIMATE_DEVICE double scan_forward(const Block& block) const {
    double shifts = 0;
    float peak = 0;
    for (int unit = 0; unit < length_; ++unit) {
      if (unit > 0) gather<kBest>(block, unit);
      shifts += peak;
      peak = max_of(block, all_.tags, [&, before = peak](int to) {
        const float in = unit > 0 ? gathered<kBest>(block, to) : charted(0, 0, to) ? opening(to) : kNever;
        scan_.incoming[row(unit) + to] = in;
        return scan_.forward[row(unit) + to] = in - before + emission(unit, to);
      });
    }
    if (kBest || length_ == 0) return 0;
    const float* last = forward(length_ - 1);
    const float total = sum_of(block, all_.tags, [&](int tag) { return expf(last[tag] - peak); });
    block.each(all_.tags, [&](int tag) { marginals(length_ - 1)[tag] = expf(last[tag] - peak) / total; });
    return shifts + peak + logf(total);
  }

  // earlier[from] ← Σ_to mass[to] · P(from | to), over the moves into `unit` for which keeps(from, to).
  template <typename Keeps>
  ACCLIMATE_DEVICE void carry_back(const Block& block, int unit, const float* mass, float* earlier,
                                   const Keeps& keeps) const {
    auto* sums = block.shared<float>();
    const int tags = all_.tags;
    block.each(lanes() * tags, [&](int item) {
      const int from = item % tags;
      float sum = 0;
      for (int to = item / tags; to < tags; to += lanes()) {
        if (keeps(from, to)) sum += share(mass[to], unit, from, to, all_.moves_back[to * tags + from]);
      }
      sums[item] = sum;
    });
    block.each(tags, [&](int from) {
      float sum = 0;
      for (int lane = 0; lane < lanes(); ++lane) sum += sums[lane * tags + from];
      earlier[from] = sum;
    });
  }

 private:
  // How many threads share one tag's sum.
  ACCLIMATE_DEVICE int lanes() const {
    constexpr int kMostLanes = 8;
    const int fit = kChainThreads / all_.tags;
    return fit < 1 ? 1 : fit > kMostLanes ? kMostLanes : fit;
  }

  ACCLIMATE_DEVICE bool charted(int unit, int from, int to) const {
    if (scan_.charts == nullptr) return true;
    const int bit = from * all_.tags + to;
    return (scan_.charts[(first_ + unit) * chart_words(all_.tags) + bit / 32] >> (bit % 32) & 1U) != 0;
  }

  ACCLIMATE_DEVICE float emission(int unit, int tag) const {
    if (unit == length_ - 1 && (cuts_ & crf::kCutAfter) == 0 && all_.closes[tag] == 0) return kNever;
    return all_.logits[row(unit) + tag] * all_.inverse_temperature;
  }

  // A tag that has mass can be reached, so its incoming score is finite.
  ACCLIMATE_DEVICE float share(float mass, int unit, int from, int to, float score) const {
    if (mass == 0 || !charted(unit, from, to)) return 0;
    return mass * expf(forward(unit - 1)[from] + score - scan_.incoming[row(unit) + to]);
  }

  // Each lane's highest score into each tag, and its sum of exp(score − highest), in shared memory.
  template <bool kBest>
  ACCLIMATE_DEVICE void gather(const Block& block, int unit) const {
    auto* parts = block.shared<float>();
    const int tags = all_.tags;
    block.each(lanes() * tags, [&](int item) {
      const int to = item % tags;
      const auto score = [&](int from) {
        return charted(unit, from, to) ? forward(unit - 1)[from] + move(from, to) : kNever;
      };
      float highest = kNever;
      for (int from = item / tags; from < tags; from += lanes()) highest = fmaxf(highest, score(from));
      float sum = 0;
      if (!kBest && highest > kNever) {
        for (int from = item / tags; from < tags; from += lanes()) sum += expf(score(from) - highest);
      }
      parts[2 * item] = highest;
      parts[2 * item + 1] = sum;
    });
  }

  template <bool kBest>
  ACCLIMATE_DEVICE float gathered(const Block& block, int to) const {
    const auto part = [&](int lane) { return block.shared<float>() + 2 * (lane * all_.tags + to); };
    float highest = kNever;
    for (int lane = 0; lane < lanes(); ++lane) highest = fmaxf(highest, part(lane)[0]);
    if (kBest || highest == kNever) return highest;
    float sum = 0;
    for (int lane = 0; lane < lanes(); ++lane) sum += part(lane)[1] * expf(part(lane)[0] - highest);
    return highest + logf(sum);
  }

  const Chains& all_;
  const Scan& scan_;
  int64_t first_;
  int length_;
  int32_t cuts_;
};

}  // namespace acclimate::gpu
