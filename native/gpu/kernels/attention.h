// The attention of ops/attention.h, for the cases that libtorch's kernels do not serve. It uses no tensor
// cores. A block has one head of one sequence, and every kLanes-th row of it.
#pragma once

#include "gpu/kernels/values.h"
#include "ops/mask.h"

namespace acclimate::gpu {

struct Heads {
  static constexpr int kLanes = 8;
  Values qkv;             // [tokens, 3, heads, size]
  const int32_t* starts;  // [sequences + 1]
  int count;
  int size;
  int longest;
  ops::Mask mask;
  float* log_sums;  // [tokens, heads]: log Σ exp of each query's scores
};

// A block's view. Rows count from the start of its sequence.
class Head {
 public:
  enum Part : uint8_t { kQueries, kKeys, kValues };

  ACCLIMATE_DEVICE Head(const Heads& all, int block)
      : all_(all),
        head_(block / Heads::kLanes % all.count),
        first_(all.starts[block / Heads::kLanes / all.count]),
        length_(all.starts[block / Heads::kLanes / all.count + 1] - static_cast<int>(first_)) {}

  ACCLIMATE_DEVICE int length() const { return length_; }
  ACCLIMATE_DEVICE float scale() const { return 1 / sqrtf(static_cast<float>(all_.size)); }
  // Where a row is in [tokens, heads], in the context, and in qkv.
  ACCLIMATE_DEVICE int64_t slot(int row) const { return (first_ + row) * all_.count + head_; }
  ACCLIMATE_DEVICE int64_t in_context(int row) const { return slot(row) * all_.size; }
  ACCLIMATE_DEVICE int64_t in_qkv(int row, Part part) const {
    return (((first_ + row) * 3 + part) * all_.count + head_) * all_.size;
  }

  ACCLIMATE_DEVICE float dot(const Values& other, int64_t at, int row, Part part) const {
    const int64_t own = in_qkv(row, part);
    float sum = 0;
    if (all_.size % 4 == 0) {
      for (int q = 0; q < all_.size / 4; ++q)
        sum += (other.load(at / 4 + q) * all_.qkv.load(own / 4 + q)).sum();
    } else {
      for (int d = 0; d < all_.size; ++d) sum += other.get(at + d) * all_.qkv.get(own + d);
    }
    return sum;
  }

  // Σ weights[row] · part[row, d]
  ACCLIMATE_DEVICE float blend(const float* weights, Part part, int d) const {
    float sum = 0;
    for (int row = 0; row < length_; ++row) sum += weights[row] * all_.qkv.get(in_qkv(row, part) + d);
    return sum;
  }

  ACCLIMATE_DEVICE float score(int query, int key) const {
    return dot(all_.qkv, in_qkv(query, kQueries), key, kKeys) * scale();
  }
  ACCLIMATE_DEVICE float probability(int query, int key) const {
    return expf(score(query, key) - all_.log_sums[slot(query)]);
  }
  ACCLIMATE_DEVICE float kept(int query, int key) const {
    return all_.mask.factor(all_.mask.key(first_ + query), head_ * length_ + key);
  }

 private:
  const Heads& all_;
  int head_;
  int64_t first_;
  int length_;
};

struct Attend {
  static constexpr int kThreads = 64;
  Heads heads;
  Values context;

  int shared_floats() const { return heads.longest; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const Head head(heads, block.index());
    auto* weights = block.shared<float>();
    for (int query = block.index() % Heads::kLanes; query < head.length(); query += Heads::kLanes) {
      const float peak =
          max_of(block, head.length(), [&](int key) { return weights[key] = head.score(query, key); });
      const float total = sum_of(block, head.length(), [&](int key) {
        const float weight = expf(weights[key] - peak);
        weights[key] = weight * head.kept(query, key);
        return weight;
      });
      block.each(heads.size, [&](int d) {
        context.set(head.in_context(query) + d, head.blend(weights, Head::kValues, d) / total);
        if (d == 0) heads.log_sums[head.slot(query)] = peak + logf(total);
      });
    }
  }
};

// With g the gradient of P, that of the scores is P ∘ (g − Σ P ∘ g). It is launched for the queries, which
// sets `means` to that sum, and then for the keys and values.
struct AttendBackward {
  static constexpr int kThreads = 64;
  Heads heads;
  Values upstream;
  float* means;         // [tokens, heads]
  Values gradients[3];  // by Head::Part, each like the context
  bool of_queries;

  int shared_floats() const { return 2 * heads.longest; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const Head head(heads, block.index());
    for (int row = block.index() % Heads::kLanes; row < head.length(); row += Heads::kLanes) {
      if (of_queries) {
        for_query(block, head, row);
      } else {
        for_key(block, head, row);
      }
    }
  }

  ACCLIMATE_DEVICE float pull(const Head& head, int query, int key) const {
    return head.dot(upstream, head.in_context(query), key, Head::kValues) * head.kept(query, key);
  }

  ACCLIMATE_DEVICE void for_query(const Block& block, const Head& head, int query) const {
    auto* weights = block.shared<float>();
    float* pulls = weights + heads.longest;
    const float mean = sum_of(block, head.length(), [&](int key) {
      weights[key] = head.probability(query, key);
      pulls[key] = pull(head, query, key);
      return weights[key] * pulls[key];
    });
    block.each(head.length(), [&](int key) { weights[key] *= (pulls[key] - mean) * head.scale(); });
    block.each(heads.size, [&](int d) {
      gradients[Head::kQueries].set(head.in_context(query) + d, head.blend(weights, Head::kKeys, d));
      if (d == 0) means[head.slot(query)] = mean;
    });
  }

  ACCLIMATE_DEVICE void for_key(const Block& block, const Head& head, int key) const {
    auto* weights = block.shared<float>();
    float* scores = weights + heads.longest;
    block.each(head.length(), [&](int query) {
      const float probability = head.probability(query, key);
      weights[query] = probability * head.kept(query, key);
      scores[query] = probability * (pull(head, query, key) - means[head.slot(query)]) * head.scale();
    });
    block.each(heads.size, [&](int d) {
      float sum = 0;
      for (int query = 0; query < head.length(); ++query) {
        sum += weights[query] * upstream.get(head.in_context(query) + d);
      }
      gradients[Head::kValues].set(head.in_context(key) + d, sum);
      gradients[Head::kKeys].set(head.in_context(key) + d, head.blend(scores, Head::kQueries, d));
    });
  }
};

}  // namespace acclimate::gpu
