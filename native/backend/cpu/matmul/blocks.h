// The fp32 and bf16 product, cut into blocks that fit the caches. Each block of the right operand is packed
// just before its use, so no second copy of a weight is kept.
#pragma once

#include "backend/cpu/matmul/pack.h"

namespace acclimate::matmul {
namespace {

constexpr int64_t kMostPackedRows = 1536;
constexpr int64_t kFewRows = 32;
// Deep enough that storing the sums one by one costs little.
constexpr int64_t kDeep = 256;

inline Upcoming upcoming(const Lines& lines) {
  if (lines.depth <= 0) return {};
  if (lines.depth_stride == 1) return {lines.data, lines.count, lines.depth, lines.line_stride};
  return {lines.data, lines.depth, lines.count, lines.depth_stride};
}

// out ← left · right + start, where `start` may be null and has rows `start_stride` apart.
template <typename Isa>
void add_block(const Block& block, const float* start, int64_t start_stride) {
  multiply_block<Isa>(block, [=](typename Isa::Vector sums, int64_t row, int64_t column, int64_t count) {
    return start == nullptr ? sums : sums + Isa::load(start + row * start_stride + column, count);
  });
}

// For one short sentence, packing a weight would take longer than using it. So outᵀ ← rightᵀ · leftᵀ, which
// reads the weight where it lies, and has the same sums.
template <typename Isa>
void multiply_few_rows(const Product& p, int64_t depth_step) {
  float* packed = scratch(round_up(p.depth, Isa::kLanes) * kPanel<Isa>);
  pack_panels<Isa>({p.left.data, p.rows, p.depth, p.left.row_stride, 1}, packed, 0);
  alignas(64) float tile[Isa::kTileRows * kPanel<Isa>];
  for (int64_t column = 0; column < p.columns; column += Isa::kTileRows) {
    const int64_t columns = least(Isa::kTileRows, p.columns - column);
    const int64_t stride = p.right.column_stride;
    const float* lines = p.right.data + column * stride;
    for (int64_t k = 0; k < p.depth; k += depth_step) {
      multiply_tile<Isa, true>(columns, least(depth_step, p.depth - k), p.rows, lines + k, stride,
                               packed + k * kPanel<Isa>, tile, lines + columns * (stride + k));
      for (int64_t i = 0; i < p.rows; ++i) {
        float* out = p.out + i * p.out_stride + column;
        const float* start = k > 0 || p.accumulate ? out : p.bias == nullptr ? nullptr : p.bias + column;
        for (int64_t j = 0; j < columns; ++j)
          out[j] = start == nullptr ? tile[j * kPanel<Isa> + i] : tile[j * kPanel<Isa> + i] + start[j];
      }
    }
  }
}

template <typename Isa>
void multiply_in_blocks(const Product& p) {
  const bool packs_left = Isa::kWordValues > 1 || p.left.column_stride != 1;
  const int64_t word_step = even_step(parts_of(p.depth, Isa::kWordValues), Isa::kBlockWords, Isa::kLanes);
  if (!packs_left && p.right.row_stride == 1 && p.rows <= least(kFewRows, kPanel<Isa>) && p.depth >= kDeep)
    return multiply_few_rows<Isa>(p, word_step);
  const int64_t depth_step = word_step * Isa::kWordValues;
  const int64_t column_step = even_step(p.columns, Isa::kBlockColumns, kPanel<Isa>);
  const int64_t row_step = packs_left ? even_step(p.rows, kMostPackedRows, Isa::kTileRows) : p.rows;
  // The extra line keeps packed rows from sharing a set of the cache.
  const int64_t packed_stride = word_step + kLineWords;
  float* right =
      scratch(word_step * column_step + (packs_left ? round_up(row_step, Isa::kLanes) * packed_stride : 0));
  float* packed_left = right + word_step * column_step;

  const auto right_lines = [&](int64_t k, int64_t column) -> Lines {
    return {p.right.data + k * p.right.row_stride + column * p.right.column_stride,
            least(column_step, p.columns - column), least(depth_step, p.depth - k), p.right.column_stride,
            p.right.row_stride};
  };

  for (int64_t row = 0; row < p.rows; row += row_step) {
    for (int64_t k = 0; k < p.depth; k += depth_step) {
      const int64_t rows = least(row_step, p.rows - row);
      const int64_t depth = least(depth_step, p.depth - k);
      const float* left = p.left.data + row * p.left.row_stride + k * p.left.column_stride;
      if (packs_left) {
        pack_rows<Isa>({left, rows, depth, p.left.row_stride, p.left.column_stride}, packed_left,
                       packed_stride);
      }
      for (int64_t column = 0; column < p.columns; column += column_step) {
        const Block block{.rows = rows,
                          .words = parts_of(depth, Isa::kWordValues),
                          .columns = least(column_step, p.columns - column),
                          .left = packs_left ? packed_left : left,
                          .left_stride = packs_left ? packed_stride : p.left.row_stride,
                          .right = right,
                          .panel_stride = word_step * kPanel<Isa>,
                          .out = p.out + row * p.out_stride + column,
                          .out_stride = p.out_stride,
                          .next_right = column + column_step < p.columns
                                            ? upcoming(right_lines(k, column + column_step))
                                            : upcoming(right_lines(k + depth_step, 0))};
        pack_panels<Isa>(right_lines(k, column), right, block.panel_stride);
        if (k > 0 || p.accumulate) {
          add_block<Isa>(block, block.out, block.out_stride);
        } else {
          add_block<Isa>(block, p.bias == nullptr ? nullptr : p.bias + column, 0);
        }
      }
    }
  }
}

template <typename Isa>
constexpr Kernel kernel_of(const char* name) {
  return {name, Isa::kTileRows, kPanel<Isa>, Isa::kWordValues > 1, multiply_in_blocks<Isa>};
}

}  // namespace
}  // namespace acclimate::matmul
