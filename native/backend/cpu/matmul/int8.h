// The int8 product. Both operands are first rotated by one orthogonal matrix, which leaves their product as
// it was and spreads each of a model's few huge features over 128. Then one scale for each line loses little,
// and a row's result depends on no other row.
#pragma once

#include "backend/cpu/matmul/pack.h"

namespace acclimate::matmul {
namespace {

constexpr int64_t kRotated = 128;
constexpr int64_t kInt8BlockRows = 192;
// x86 takes one operand unsigned, so 128 is added to each byte of the left one.
#ifdef __aarch64__
constexpr uint32_t kOffset = 0;
#else
constexpr uint32_t kOffset = 0x80808080U;
#endif

// Arbitrary signs, without which a row's mean would gather in one element.
struct Signs {
  float values[kRotated];
  constexpr Signs() : values() {
    uint32_t state = 1;
    for (float& value : values) {
      state = state * 1664525U + 1013904223U;
      value = (state >> 31U) != 0 ? 1 : -1;
    }
  }
};
constexpr Signs kSigns;

// to ← √128 times the rotation of `from`, padded with zeros: the signs, then Walsh and Hadamard's transform
// of each group. Returns the largest magnitude, or NaN if there is one.
template <typename Isa>
float rotate(const float* from, int64_t depth, float* to) {
  constexpr int kVectors = kRotated / Isa::kLanes;
  auto largest = Isa::broadcast(0);
  for (int64_t k = 0; k < depth; k += kRotated) {
    typename Isa::Vector group[kVectors];
    ACCLIMATE_UNROLL for (int i = 0; i < kVectors; ++i) {
      const int64_t at = i * Isa::kLanes;
      prefetch(from + depth + k + at);
      group[i] = Isa::mix_lanes(Isa::load(from + k + at, depth - k - at) * Isa::load(kSigns.values + at));
    }
    ACCLIMATE_UNROLL for (int distance = kVectors / 2; distance > 0; distance /= 2) {
      ACCLIMATE_UNROLL for (int i = 0; i < kVectors; ++i) {
        if ((i & distance) != 0) continue;
        const auto difference = group[i] - group[i + distance];
        group[i] += group[i + distance];
        group[i + distance] = difference;
      }
    }
    ACCLIMATE_UNROLL for (int i = 0; i < kVectors; ++i) {
      Isa::store(to + k + i * Isa::kLanes, group[i]);
      largest = Isa::larger_magnitude(largest, group[i]);
    }
  }
  float lanes[Isa::kLanes];
  Isa::store(lanes, largest);
  for (const float lane : lanes) largest = Isa::larger_magnitude(largest, Isa::broadcast(lane));
  return largest[0];
}

// Writes a line's words, with bytes within ±`limit` before `flip` is applied to their bits. Returns its
// scale.
template <typename Isa>
float quantise(const float* from, int64_t depth, float limit, uint32_t flip, float* rotated, float* to) {
  const float largest = rotate<Isa>(from, depth, rotated);
  const auto factor = Isa::broadcast(largest > 1e-30F ? limit / largest : 0);
  for (int64_t k = 0; k < round_up(depth, kRotated); k += 4 * Isa::kLanes) {
    const auto part = [&](int i) { return Isa::load(rotated + k + i * Isa::kLanes) * factor; };
    Isa::store(to + k / 4, Isa::flip(Isa::bytes(part(0), part(1), part(2), part(3)), Isa::repeat(flip)));
  }
  return largest / limit;
}

// A panel of a weight holds [words + 2, kPanel]: the words, each column's scale, and what the offset adds to
// it.
template <typename Isa>
constexpr int64_t panel_size(int64_t depth) {
  return (round_up(depth, kRotated) / 4 + 2) * kPanel<Isa>;
}

template <typename Isa>
void prepare_panel(const float* weight, int64_t columns, int64_t depth, float* panel) {
  const int64_t words = round_up(depth, kRotated) / 4;
  float* rotated = scratch((4 + kPanel<Isa>)*words);
  float* lines = rotated + 4 * words;
  float* scales = panel + words * kPanel<Isa>;
  for (int64_t column = 0; column < kPanel<Isa>; ++column) {
    const float* line = weight + least(column, columns - 1) * depth;
    scales[column] =
        quantise<Isa>(line, depth, Isa::kWeightLimit, 0, rotated, lines + column * words) / kRotated;
  }
  pack_panels<Fp32<Isa>>({lines, kPanel<Isa>, words, words, 1}, panel, 0);
  for (int64_t column = 0; column < kPanel<Isa>; column += Isa::kLanes) {
    auto sums = Isa::broadcast(0);
    for (int64_t word = 0; word < words; ++word) {
      sums = Isa::add_products(Isa::repeat(kOffset), Isa::load(panel + word * kPanel<Isa> + column), sums);
    }
    Isa::store(scales + kPanel<Isa> + column, sums);
  }
}

template <typename Isa>
void multiply_int8(const Product& p, const float* panels) {
  const int64_t words = round_up(p.depth, kRotated) / 4;
  const int64_t panel_stride = panel_size<Isa>(p.depth);
  const int64_t stride = words + kLineWords;
  const int64_t row_step = even_step(p.rows, kInt8BlockRows, Isa::kTileRows);
  const int64_t column_step =
      round_up(parts_of(Isa::kBlockWords * Isa::kBlockColumns, 2 * words), kPanel<Isa>);
  float* rotated = scratch(4 * words + row_step * (stride + 1));
  float* left = rotated + 4 * words;
  float* row_scales = left + row_step * stride;

  for (int64_t row = 0; row < p.rows; row += row_step) {
    const int64_t rows = least(row_step, p.rows - row);
    for (int64_t i = 0; i < rows; ++i) {
      const float* line = p.left.data + (row + i) * p.left.row_stride;
      row_scales[i] = quantise<Isa>(line, p.depth, 127, kOffset, rotated, left + i * stride);
    }
    for (int64_t column = 0; column < p.columns; column += column_step) {
      const float* right = panels + column / kPanel<Isa> * panel_stride;
      const float* bias = p.bias == nullptr ? nullptr : p.bias + column;
      multiply_block<Isa>(
          {rows,
           words,
           least(column_step, p.columns - column),
           left,
           stride,
           right,
           panel_stride,
           p.out + row * p.out_stride + column,
           p.out_stride,
           {}},
          [=](typename Isa::Vector sums, int64_t i, uint64_t j, int64_t count) {
            const float* scales =
                right + j / kPanel<Isa> * panel_stride + words * kPanel<Isa> + j % kPanel<Isa>;
            return Isa::multiply_add(Isa::difference(sums, Isa::load(scales + kPanel<Isa>)),
                                     Isa::load(scales) * Isa::broadcast(row_scales[i]),
                                     bias == nullptr ? Isa::broadcast(0) : Isa::load(bias + j, count));
          });
    }
  }
}

template <typename Isa>
constexpr Int8Kernel int8_kernel_of(const char* name) {
  return {name, Isa::kTileRows, kPanel<Isa>, panel_size<Isa>, prepare_panel<Isa>, multiply_int8<Isa>};
}

}  // namespace
}  // namespace acclimate::matmul
