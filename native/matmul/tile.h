// The innermost product: a tile of sums that stays in registers. It works on 32-bit words, each of which
// holds one fp32 value, two bf16 values or four int8 values that are neighbours in depth.
#pragma once

#include "core/vectorize.h"
#include "matmul/kernels.h"

// Arrays stay in registers only if the loops over them are unrolled.
#ifdef __GNUC__
#define ACCLIMATE_UNROLL _Pragma("GCC unroll 16")
#else
#define ACCLIMATE_UNROLL
#endif

namespace acclimate::matmul {
namespace {

constexpr int64_t kLineWords = 16;

constexpr int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t parts_of(int64_t size, int64_t part) { return (size + part - 1) / part; }
constexpr int64_t round_up(int64_t size, int64_t multiple) { return parts_of(size, multiple) * multiple; }

// The largest step, up to `most`, that cuts `size` evenly.
constexpr int64_t even_step(int64_t size, int64_t most, int64_t multiple) {
  return round_up(parts_of(size, parts_of(size, most)), multiple);
}

ACCLIMATE_INLINE void prefetch([[maybe_unused]] const float* address) {
#ifdef __GNUC__
  __builtin_prefetch(address, 0, 2);
#endif
}

template <typename Isa>
constexpr int64_t kPanel = int64_t{Isa::kTileVectors} * Isa::kLanes;

struct Block {
  int64_t rows;
  int64_t words;
  int64_t columns;
  const float* left;  // [rows, words]
  int64_t left_stride;
  const float* right;  // [panels, words, kPanel], padded with zeros
  int64_t panel_stride;
  float* out;
  int64_t out_stride;
};

// out ← finish(sums, row, column, count), for each vector of the tile at (row, column).
template <typename Isa, int kRows, int kVectors, typename Finish>
void multiply_tile(const Block& block, int64_t row, int64_t column, Finish finish) {
  if constexpr (kRows > 1) {
    if (block.rows - row < kRows) return multiply_tile<Isa, kRows - 1, kVectors>(block, row, column, finish);
  }
  if constexpr (kVectors > 1) {
    if (block.columns - column <= (kVectors - 1) * Isa::kLanes) {
      return multiply_tile<Isa, kRows, kVectors - 1>(block, row, column, finish);
    }
  }
  const int64_t stride = block.left_stride;
  const int64_t out_stride = block.out_stride;
  const float* left = block.left + row * stride;
  const float* right = block.right + column / kPanel<Isa> * block.panel_stride;
  float* out = block.out + row * out_stride + column;

  typename Isa::Vector sums[kRows][kVectors];
  ACCLIMATE_UNROLL for (int i = 0; i < kRows; ++i) {
    ACCLIMATE_UNROLL for (int j = 0; j < kVectors; ++j) {
      sums[i][j] = Isa::broadcast(0);
      prefetch(out + i * out_stride + j * Isa::kLanes);
    }
  }
  const float* end = left + block.words;
  do {
    typename Isa::Vector values[kVectors];
    ACCLIMATE_UNROLL for (int j = 0; j < kVectors; ++j) values[j] = Isa::load(right + j * Isa::kLanes);
    ACCLIMATE_UNROLL for (int i = 0; i < kRows; ++i) {
      const auto factor = Isa::broadcast(left[i * stride]);
      ACCLIMATE_UNROLL for (int j = 0; j < kVectors; ++j) {
        sums[i][j] = Isa::add_products(factor, values[j], sums[i][j]);
      }
    }
    right += kPanel<Isa>;
  } while (++left != end);

  const int64_t last_count = block.columns - column - (kVectors - 1) * Isa::kLanes;
  ACCLIMATE_UNROLL for (int i = 0; i < kRows; ++i) {
    ACCLIMATE_UNROLL for (int j = 0; j < kVectors; ++j) {
      const int64_t count = j + 1 < kVectors ? Isa::kLanes : last_count;
      Isa::store(out + i * out_stride + j * Isa::kLanes,
                 finish(sums[i][j], row + i, column + j * Isa::kLanes, count), count);
    }
  }
}

// A strip of `left` meets every panel of `right`, which stays in the second-level cache.
template <typename Isa, typename Finish>
void multiply_block(const Block& block, const Finish& finish) {
  for (int64_t row = 0; row < block.rows; row += Isa::kTileRows) {
    for (int64_t column = 0; column < block.columns; column += kPanel<Isa>) {
      multiply_tile<Isa, Isa::kTileRows, Isa::kTileVectors>(block, row, column, finish);
    }
  }
}

}  // namespace
}  // namespace acclimate::matmul
