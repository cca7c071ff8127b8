// The innermost product: a tile of sums that stays in registers. It works on 32-bit words, each of which
// holds one fp32 value, two bf16 values or four int8 values that are neighbours in depth.
#pragma once

#include "backend/cpu/matmul/kernels.h"
#include "core/vectorize.h"

// Arrays stay in registers only if the loops over them are unrolled.
#ifdef __GNUC__
#define ACCLIMATE_UNROLL _Pragma("GCC unroll 24")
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

// Memory that will be read soon: `lines` runs of `width` floats.
struct Upcoming {
  const float* data = nullptr;
  int64_t lines = 0;
  int64_t width = 0;
  int64_t stride = 0;
  int64_t done = 0;

  int64_t cache_lines() const { return lines * parts_of(width, kLineWords); }

  ACCLIMATE_INLINE void fetch(int64_t count) {
    for (; count > 0 && lines > 0; --count) {
      prefetch(data + done);
      done += kLineWords;
      if (done >= width) *this = {data + stride, lines - 1, width, stride};
    }
  }
};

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
  Upcoming next_right;
};

// tile [rows, kPanel] ← left [rows, words] · right [words, columns]
// With kStreams, `left` comes from memory, and as many words from `next` on are fetched meanwhile.
template <typename Isa, bool kStreams = false, int kRows = Isa::kTileRows, int kVectors = Isa::kTileVectors>
void multiply_tile(int64_t rows, int64_t words, int64_t columns, const float* left, int64_t stride,
                   const float* right, float* tile, const float* next = nullptr) {
  if constexpr (kRows > 1) {
    if (rows < kRows)
      return multiply_tile<Isa, kStreams, kRows - 1, kVectors>(rows, words, columns, left, stride, right,
                                                               tile, next);
  }
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * Isa::kLanes) {
      return multiply_tile<Isa, kStreams, kRows, kVectors - 1>(rows, words, columns, left, stride, right,
                                                               tile, next);
    }
  }
  typename Isa::Vector sums[kRows * kVectors];
  ACCLIMATE_UNROLL for (int i = 0; i < kRows * kVectors; ++i) sums[i] = Isa::broadcast(0);
  const float* end = left + words;
  do {
    if constexpr (kStreams) prefetch(next += kRows);
    typename Isa::Vector values[kVectors];
    ACCLIMATE_UNROLL for (int j = 0; j < kVectors; ++j) values[j] = Isa::load(right + j * Isa::kLanes);
    ACCLIMATE_UNROLL for (int i = 0; i < kRows; ++i) {
      const auto factor = Isa::broadcast(left[i * stride]);
      ACCLIMATE_UNROLL for (int j = 0; j < kVectors; ++j) {
        sums[i * kVectors + j] = Isa::add_products(factor, values[j], sums[i * kVectors + j]);
      }
    }
    right += kPanel<Isa>;
  } while (++left != end);
  ACCLIMATE_UNROLL for (int i = 0; i < kRows * kVectors; ++i) {
    Isa::store(tile + i / kVectors * kPanel<Isa> + i % kVectors * Isa::kLanes, sums[i]);
  }
}

// out ← finish(sums, row, column, count), a vector at a time. A strip of `left` meets every panel of `right`,
// which stays in the second-level cache; between tiles, the next one is fetched a little at a time.
template <typename Isa, typename Finish>
void multiply_block(Block block, Finish finish) {
  constexpr int64_t kMostFetched = 48;
  const int64_t panels = parts_of(block.columns, kPanel<Isa>);
  const int64_t fetched = least(
      kMostFetched, parts_of(block.next_right.cache_lines(), panels * parts_of(block.rows, Isa::kTileRows)));
  alignas(64) float tile[Isa::kTileRows * kPanel<Isa>];
  for (int64_t row = 0; row < block.rows; row += Isa::kTileRows) {
    const int64_t rows = least(Isa::kTileRows, block.rows - row);
    const float* left = block.left + row * block.left_stride;
    for (int64_t panel = 0; panel < panels; ++panel) {
      const int64_t column = panel * kPanel<Isa>;
      const int64_t columns = least(kPanel<Isa>, block.columns - column);
      float* out = block.out + row * block.out_stride + column;
      for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = 0; j < kPanel<Isa>; j += kLineWords) prefetch(out + i * block.out_stride + j);
      }
      block.next_right.fetch(fetched);
      multiply_tile<Isa>(rows, block.words, columns, left, block.left_stride,
                         block.right + panel * block.panel_stride, tile);
      for (int64_t j = 0; j < columns; j += Isa::kLanes) {
        for (int64_t i = 0; i < rows; ++i) {
          const auto sums = Isa::load(tile + i * kPanel<Isa> + j);
          Isa::store(out + i * block.out_stride + j, finish(sums, row + i, column + j, columns - j),
                     columns - j);
        }
      }
    }
  }
}

}  // namespace
}  // namespace acclimate::matmul
