// Attention in tiles of one head's queries, whose matrices are small enough to stay in cache.

#include <atomic>
#include <cmath>

#include "backend/cpu/cpu.h"
#include "backend/cpu/matmul/matmul.h"
#include "backend/parallel.h"

namespace acclimate::cpu {
namespace {

using matmul::Matrix;

constexpr int64_t kWidestVector = 16;
// A sequence up to this length is one tile, unless it has a window.
constexpr int64_t kLongestWhole = 512;
constexpr int64_t kTileRows = 64;

constexpr int64_t padded(int64_t size) { return (size + kWidestVector - 1) / kWidestVector * kWidestVector; }

Matrix transposed(Matrix matrix) { return {matrix.data, matrix.column_stride, matrix.row_stride}; }

void multiply(const matmul::Product& product) { matmul::kernels().small->multiply(product); }

// Some of a sequence's rows, counted from its start.
struct Span {
  int64_t begin;
  int64_t size;
};

// The queries, with the position keys that they are compared to, or the keys, with the position queries.
enum Side : uint8_t { kQueries, kKeys, kValues };

struct Tile {
  const Attention& attention;
  Mask mask;
  int64_t first;  // the sequence's first row
  int64_t length;
  int64_t head;
  std::array<Span, 2> spans;  // by Side
  float* probabilities;       // [queries, width()]
  float* gradient;            // the same
  float* by_distance;         // [queries or keys, distances()]

  int64_t size() const { return attention.head_size(); }
  int64_t hidden() const { return attention.heads * size(); }
  int64_t queries() const { return spans[kQueries].size; }
  int64_t keys() const { return spans[kKeys].size; }
  int64_t width() const { return padded(keys()); }
  int64_t context_at() const { return (first + spans[kQueries].begin) * hidden() + head * size(); }
  int64_t qkv_at(Side side) const {
    return ((first + spans[side != kQueries].begin) * 3 + side) * hidden() + head * size();
  }
  Matrix qkv(Side side) const { return {floats(attention.qkv) + qkv_at(side), 3 * hidden()}; }
  Matrix square(const float* data) const { return {data, width()}; }

  // rows()[query − key] is the row for their distance, and those that the tile needs are `distances()`.
  const int64_t* rows() const {
    return attention.distance_rows.const_data_ptr<int64_t>() + attention.batch.shape.longest - 1 +
           spans[kQueries].begin - spans[kKeys].begin;
  }
  Span distances() const { return {rows()[1 - keys()], rows()[queries() - 1] - rows()[1 - keys()] + 1}; }
  const at::Tensor& table(Side side) const {
    return side == kQueries ? attention.position_keys : attention.position_queries;
  }
  int64_t table_at() const { return distances().begin * hidden() + head * size(); }

  // visit(a score, its term in by_distance)
  template <typename Visit>
  void pair_up(Side side, float* scores, const Visit& visit) const {
    const auto [lowest, count] = distances();
    const int64_t* row = rows();
    for (int64_t query = 0; query < queries(); ++query, scores += width()) {
      for (int64_t key = 0, end = keys(); key < end; ++key)
        visit(scores[key], by_distance[(side == kQueries ? query : key) * count + row[query - key] - lowest]);
    }
  }

  // square ← a · bᵀ
  void compare(Matrix a, Matrix b, float* square) const {
    multiply({queries(), size(), keys(), a, transposed(b), square, width()});
  }
};

// A sum or maximum for each lane of a vector. They are merged by halves, because a compiler merges them one
// at a time, which costs more than the rest of a short row.
using Lanes = float[kWidestVector];

template <bool kMaximum, int kHalf = kWidestVector / 2>
ACCLIMATE_INLINE float merged(const float* lanes) {
  float half[kHalf];
#pragma omp simd
  for (int i = 0; i < kHalf; ++i) {
    const float other = lanes[i + kHalf];
    half[i] = kMaximum ? (other > lanes[i] ? other : lanes[i]) : other + lanes[i];
  }
  if constexpr (kHalf > 1) return merged<kMaximum, kHalf / 2>(half);
  return half[0];
}

// Padding and what lies outside the window take part as the lowest possible score, so the loops need no
// scalar tail.
ACCLIMATE_VECTORIZED void softmax_rows(const Tile& tile) {
  const int64_t width = tile.width();
  const float scale = tile.attention.scale;
  const int64_t window = tile.attention.window < 0 ? tile.length : tile.attention.window;
  for (int64_t row = 0; row < tile.queries(); ++row) {
    float* scores = tile.probabilities + row * width;
    const int64_t own = tile.spans[kQueries].begin + row - tile.spans[kKeys].begin;
    std::fill_n(scores, std::max<int64_t>(own - window, 0), -INFINITY);
    std::fill(scores + std::min(own + window + 1, tile.keys()), scores + width, -INFINITY);
  }
  for (int64_t row = 0; row < tile.queries(); ++row) {
    float* scores = tile.probabilities + row * width;
    Lanes lanes;
    for (int i = 0; i < kWidestVector; ++i) lanes[i] = scores[i];
    for (float* at = scores + kWidestVector; at != scores + width; at += kWidestVector) {
#pragma omp simd
      for (int i = 0; i < kWidestVector; ++i) lanes[i] = at[i] > lanes[i] ? at[i] : lanes[i];
    }
    const float highest = merged<true>(lanes);
    Lanes sums = {};
    for (float* at = scores; at != scores + width; at += kWidestVector) {
#pragma omp simd
      for (int i = 0; i < kWidestVector; ++i) {
        // Exactly 0, since arithmetic on the tiniest floats is slow.
        const float weight = exp_of_negative((at[i] - highest) * scale);
        at[i] = at[i] == -INFINITY ? 0 : weight;
        sums[i] += at[i];
      }
    }
    const float inverse = 1.0F / merged<false>(sums);
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) scores[i] *= inverse;
  }
}

ACCLIMATE_VECTORIZED void drop_rows(const Tile& tile, float* square) {
  for (int64_t row = 0; row < tile.queries(); ++row) {
    tile.mask.apply(square + row * tile.width(), tile.first + tile.spans[kQueries].begin + row,
                    tile.head * tile.length + tile.spans[kKeys].begin, tile.width());
  }
}

// With g the gradient of P: the scores' gradient is scale · P ∘ (g − Σ P ∘ g).
ACCLIMATE_VECTORIZED void softmax_rows_backward(const Tile& tile) {
  const int64_t width = tile.width();
  const float scale = tile.attention.scale;
  for (int64_t row = 0; row < tile.queries(); ++row) {
    const float* probabilities = tile.probabilities + row * width;
    float* gradient = tile.gradient + row * width;
    std::fill(gradient + tile.keys(), gradient + width, 0.0F);
    float mean = 0;
#pragma omp simd reduction(+ : mean)
    for (int64_t i = 0; i < width; ++i) mean += probabilities[i] * gradient[i];
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) gradient[i] = probabilities[i] * (gradient[i] - mean) * scale;
  }
}

void find_probabilities(const Tile& tile) {
  tile.compare(tile.qkv(kQueries), tile.qkv(kKeys), tile.probabilities);
  for (const Side side : {kQueries, kKeys}) {
    if (!tile.table(side).defined()) continue;
    const Matrix table{floats(tile.table(side)) + tile.table_at(), tile.hidden()};
    const int64_t count = tile.distances().size;
    multiply({tile.spans[side].size, tile.size(), count, tile.qkv(side), transposed(table), tile.by_distance,
              count});
    tile.pair_up(side, tile.probabilities, [](float& score, float term) { score += term; });
  }
  softmax_rows(tile);
}

int64_t tile_rows(const Attention& attention, int64_t length) {
  const int64_t whole =
      attention.window < 0 ? kLongestWhole : std::min(kLongestWhole, 2 * attention.window + kTileRows);
  return length <= whole ? length : kTileRows;
}

// Calls finish(tile) once P is known. Threads take tasks as they come free, and tasks share no output: one is
// a head of a sequence or, if `by_head`, of all.
template <typename Finish>
void for_tiles(const Attention& attention, bool by_head, const Finish& finish) {
  const std::vector<int64_t>& offsets = attention.batch.token_offsets;
  const int64_t sequences = std::ssize(offsets) - 1;
  const int64_t longest = attention.batch.shape.longest;
  const int64_t square = std::min(longest, kLongestWhole) * padded(longest);
  const int64_t distances =
      attention.is_relative() ? attention.distance_rows.const_data_ptr<int64_t>()[2 * longest - 2] + 1 : 0;
  const int64_t each = by_head ? sequences : 1;
  std::atomic<int64_t> next = 0;
  parallel_for(0, at::get_num_threads(), 1, [&](int64_t, int64_t) {
    static thread_local std::vector<float> room;
    room.resize(std::max<size_t>(room.size(), 2 * square + longest * distances));
    for (int64_t task = next++; task < sequences / each * attention.heads; task = next++) {
      for (int64_t sequence = task / attention.heads, end = sequence + each; sequence < end; ++sequence) {
        const int64_t length = offsets[sequence + 1] - offsets[sequence];
        const int64_t rows = tile_rows(attention, length);
        const int64_t reach = attention.window < 0 ? length : attention.window;
        for (int64_t query = 0; query < length; query += rows) {
          const int64_t key = std::max<int64_t>(query - reach, 0);
          const Tile tile{attention,
                          attention.dropout.mask(),
                          offsets[sequence],
                          length,
                          task % attention.heads,
                          {{{query, std::min(rows, length - query)},
                            {key, std::min(query + rows + reach, length) - key}}},
                          room.data(),
                          room.data() + square,
                          room.data() + 2 * square};
          find_probabilities(tile);
          finish(tile);
        }
      }
    }
  });
}

}  // namespace

at::Tensor CpuBackend::attend(const Attention& attention, std::vector<at::Tensor>*) const {
  at::Tensor context = scratch({attention.qkv.size(0), attention.qkv.size(1) / 3}, at::kFloat);
  for_tiles(attention, false, [out = floats(context)](const Tile& tile) {
    drop_rows(tile, tile.probabilities);
    cpu::multiply({tile.queries(), tile.keys(), tile.size(), tile.square(tile.probabilities),
                   tile.qkv(kValues), out + tile.context_at(), tile.hidden()});
  });
  return context;
}

std::vector<at::Tensor> CpuBackend::attend_backward(const Attention& attention, std::span<const at::Tensor>,
                                                    const at::Tensor& gradient) const {
  const auto zeros_like = [&](const at::Tensor& like) {
    return like.defined() ? scratch(like.sizes(), at::kFloat).zero_() : like;
  };
  const int64_t longest = attention.batch.shape.longest;
  // A key's gradient is the sum over the tiles that see it.
  const at::Tensor qkv = tile_rows(attention, longest) < longest ? zeros_like(attention.qkv)
                                                                 : scratch(attention.qkv.sizes(), at::kFloat);
  const std::array tables = {zeros_like(attention.position_keys), zeros_like(attention.position_queries)};
  for_tiles(attention, attention.is_relative(), [&](const Tile& tile) {
    // The gradient of `side` ← left · right
    const auto give = [&](Side side, int64_t depth, Matrix left, Matrix right, bool adds) {
      cpu::multiply({tile.spans[side != kQueries].size, depth, tile.size(), left, right,
                     floats(qkv) + tile.qkv_at(side), 3 * tile.hidden(), nullptr, adds});
    };
    const Matrix upstream{floats(gradient) + tile.context_at(), tile.hidden()};
    const bool shared = tile.queries() < tile.length;
    tile.compare(upstream, tile.qkv(kValues), tile.gradient);
    drop_rows(tile, tile.gradient);
    softmax_rows_backward(tile);
    drop_rows(tile, tile.probabilities);
    give(kQueries, tile.keys(), tile.square(tile.gradient), tile.qkv(kKeys), false);
    give(kKeys, tile.queries(), transposed(tile.square(tile.gradient)), tile.qkv(kQueries), shared);
    give(kValues, tile.queries(), transposed(tile.square(tile.probabilities)), upstream, shared);
    for (const Side side : {kQueries, kKeys}) {
      if (!tile.table(side).defined()) continue;
      const int64_t count = tile.distances().size;
      const Matrix terms{tile.by_distance, count};
      std::fill_n(tile.by_distance, tile.spans[side].size * count, 0.0F);
      tile.pair_up(side, tile.gradient, [](float score, float& term) { term += score; });
      give(side, count, terms, {floats(tile.table(side)) + tile.table_at(), tile.hidden()}, true);
      cpu::multiply({count, tile.spans[side].size, tile.size(), transposed(terms), tile.qkv(side),
                     floats(tables[side]) + tile.table_at(), tile.hidden(), nullptr, true});
    }
  });
  return {qkv, tables[kQueries], tables[kKeys]};
}

}  // namespace acclimate::cpu
