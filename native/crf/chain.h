// A linear-chain CRF over L units and T tags (PTST, section 3.1):
//   score(y) = start[y₀] + Σⱼ logits[j, yⱼ] / τ + Σⱼ transitions[yⱼ₋₁, yⱼ],   P(y) = exp score(y) / Z
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace acclimate::crf {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();
constexpr int kMostTags = 4096;

// What a tag scheme allows, and how its tags spell entities. Matrices are [from, to].
struct Scheme {
  int tags = 0;
  std::vector<uint8_t> opens;    // [T] may come first
  std::vector<uint8_t> follows;  // [T, T]
  std::vector<uint8_t> closes;   // [T] may come last
  std::vector<uint8_t> joins;    // [T, T] `to` continues the entity of `from`
  std::vector<int32_t> types;    // [T] the entity type, or −1 outside entities

  void check() const;
};

// A move into a unit. The first unit's moves come from one of the two states after the tags.
struct Edge {
  uint16_t from;
  uint16_t to;
};

// How a batch marks the windows of a long sentence.
constexpr int32_t kCutBefore = 1;
constexpr int32_t kCutAfter = 2;

// One sentence, or one window of a long one. Where a window cuts its sentence, any tag may stand.
struct Chain {
  const float* logits;  // [L, T]
  int length;
  double inverse_temperature;
  bool cut_before = false;
  bool cut_after = false;
};

// The learned scores with the scheme's mask laid over them, ready for scans. Rows 0 … T − 1 are the tags,
// row T is the start of a sentence, and row T + 1 is a cut.
class Moves {
 public:
  // Null scores stand for zeros. `scheme` must outlive this.
  Moves(const Scheme& scheme, const float* transitions, const float* start);

  const Scheme& scheme() const { return scheme_; }
  int tags() const { return scheme_.tags; }
  int states() const { return scheme_.tags + 2; }
  int origin(const Chain& chain) const { return tags() + (chain.cut_before ? 1 : 0); }

  // [T] each: the scores of the moves out of a state, and their exponentials.
  const double* scores(int from) const { return &scores_[static_cast<size_t>(from) * tags()]; }
  const double* factors(int from) const { return &factors_[static_cast<size_t>(from) * tags()]; }
  bool factors_are_safe() const { return factors_are_safe_; }

  // Every allowed move into a unit.
  std::span<const Edge> allowed(const Chain& chain, int unit) const {
    return unit > 0 ? pairs_ : chain.cut_before ? after_cut_ : first_;
  }

  double emission(const Chain& chain, int unit, int tag) const {
    if (unit == chain.length - 1 && !chain.cut_after && scheme_.closes[tag] == 0) return kImpossible;
    return chain.logits[static_cast<size_t>(unit) * tags() + tag] * chain.inverse_temperature;
  }

 private:
  const Scheme& scheme_;
  std::vector<double> scores_;
  std::vector<double> factors_;
  std::vector<Edge> pairs_;
  std::vector<Edge> first_;
  std::vector<Edge> after_cut_;
  bool factors_are_safe_ = true;
};

// The moves allowed into each unit. It stands for every path that uses no others (PTST, equation 4).
struct Chart {
  std::vector<uint32_t> offsets = {0};  // [L + 1] into edges
  std::vector<Edge> edges;

  int length() const { return static_cast<int>(offsets.size()) - 1; }
  std::span<const Edge> into(int unit) const {
    return {edges.data() + offsets[unit], edges.data() + offsets[unit + 1]};
  }
};

}  // namespace acclimate::crf
