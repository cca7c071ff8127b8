// What each instruction set's file provides: matrix products on one thread.
// Those files are compiled with their own flags, so they use no inline function that another file could use
// too (none from std or ATen): the linker would keep one copy, perhaps one that this processor cannot run.
#pragma once

#include <cstdint>

namespace acclimate::matmul {

// One of the two strides is 1.
struct Matrix {
  const float* data;
  int64_t row_stride;
  int64_t column_stride = 1;
};

// out [rows, columns] ← left [rows, depth] · right [depth, columns] + bias, or + out if `accumulate`.
// The order in which an element is summed depends on the depth alone.
struct Product {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Matrix left;
  Matrix right;
  float* out;
  int64_t out_stride;
  const float* bias = nullptr;
  bool accumulate = false;
};

struct Kernel {
  const char* name;
  int64_t tile_rows;
  int64_t tile_columns;
  bool rounds;  // and so copies the left operand too
  void (*multiply)(const Product& product);
};

// For a right operand that was quantised beforehand, in panels of `tile_columns` columns.
struct Int8Kernel {
  const char* name;
  int64_t tile_rows;
  int64_t tile_columns;
  int64_t (*panel_size)(int64_t depth);
  // From the first rows of `weight` [columns, depth].
  void (*prepare_panel)(const float* weight, int64_t columns, int64_t depth, float* panel);
  // The left operand has contiguous rows, and `accumulate` is not set.
  void (*multiply)(const Product& product, const float* panels);
};

// This thread's buffer, aligned to a cache line, with any contents. The next call may move it.
float* scratch(int64_t floats);

extern const Kernel kPortable;
extern const Kernel kAvx2;
extern const Kernel kAvx512;
extern const Kernel kAvx512Bf16;
extern const Kernel kNeon;
extern const Int8Kernel kNeonInt8;
extern const Int8Kernel kAvx2Int8;
extern const Int8Kernel kAvx512Int8;

}  // namespace acclimate::matmul
