// Copies operands into the words and the order that tiles read. A line is a row of the left operand or a
// column of the right one.
#pragma once

#include "backend/cpu/matmul/tile.h"

namespace acclimate::matmul {
namespace {

// The words of fp32, where each is one value.
template <typename Isa>
struct Fp32 : Isa {
  using Vector = typename Isa::Vector;
  static constexpr int64_t kWordValues = 1;

  // Successive words of one line, which has `depth` values left.
  static Vector along(const float* from, int64_t depth) { return Isa::load(from, depth); }
  // One word of successive lines.
  static Vector across(const float* from, int64_t /*stride*/, int64_t /*depth*/, int64_t lines) {
    return Isa::load(from, lines);
  }
  static Vector add_products(Vector a, Vector b, Vector sum) { return Isa::multiply_add(a, b, sum); }
};

template <typename Isa>
ACCLIMATE_INLINE void transpose(typename Isa::Vector (&square)[Isa::kLanes]) {
  ACCLIMATE_UNROLL for (int distance = Isa::kLanes / 2; distance > 0; distance /= 2) {
    ACCLIMATE_UNROLL for (int i = 0; i < Isa::kLanes; ++i) {
      if ((i & distance) == 0) Isa::interleave(square[i], square[i + distance]);
    }
  }
}

struct Lines {
  const float* data;
  int64_t count;
  int64_t depth;
  int64_t line_stride;
  int64_t depth_stride;
};

// Goes through squares of kLanes lines by kLanes words in the order of memory, padding them with zeros. A
// square's vectors are stored `stride` apart from place(line, word): one for each line if kByLine, or each
// word.
template <typename Isa, bool kByLine, typename Place>
void pack(Lines from, int64_t stride, Place place) {
  constexpr int64_t kDepth = Isa::kLanes * Isa::kWordValues;
  const auto store = [=](const typename Isa::Vector* square, int64_t line, int64_t k) {
    float* to = place(line, k / Isa::kWordValues);
    ACCLIMATE_UNROLL for (int i = 0; i < Isa::kLanes; ++i) Isa::store(to + i * stride, square[i]);
  };
  typename Isa::Vector square[Isa::kLanes];
  if (from.depth_stride == 1) {
    for (int64_t line = 0; line < from.count; line += Isa::kLanes) {
      for (int64_t k = 0; k < from.depth; k += kDepth) {
        ACCLIMATE_UNROLL for (int i = 0; i < Isa::kLanes; ++i) {
          square[i] = line + i < from.count
                          ? Isa::along(from.data + (line + i) * from.line_stride + k, from.depth - k)
                          : Isa::broadcast(0);
        }
        if constexpr (!kByLine) transpose<Isa>(square);
        store(square, line, k);
      }
    }
    return;
  }
  for (int64_t k = 0; k < from.depth; k += kDepth) {
    for (int64_t line = 0; line < from.count; line += Isa::kLanes) {
      ACCLIMATE_UNROLL for (int i = 0; i < Isa::kLanes; ++i) {
        const int64_t at = k + i * Isa::kWordValues;
        square[i] = at < from.depth ? Isa::across(from.data + at * from.depth_stride + line,
                                                  from.depth_stride, from.depth - at, from.count - line)
                                    : Isa::broadcast(0);
      }
      if constexpr (kByLine) transpose<Isa>(square);
      store(square, line, k);
    }
  }
}

// to [lines, stride]
template <typename Isa>
void pack_rows(Lines from, float* to, int64_t stride) {
  pack<Isa, true>(from, stride, [=](int64_t line, int64_t word) { return to + line * stride + word; });
}

// to [panels, words, kPanel]
template <typename Isa>
void pack_panels(Lines from, float* to, int64_t panel_stride) {
  pack<Isa, false>(from, kPanel<Isa>, [=](int64_t line, int64_t word) {
    return to + line / kPanel<Isa> * panel_stride + word * kPanel<Isa> + line % kPanel<Isa>;
  });
}

}  // namespace
}  // namespace acclimate::matmul
