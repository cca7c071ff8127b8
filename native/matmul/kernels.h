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
  void (*multiply)(const Product& product);
};

// This thread's buffer, aligned to a cache line, with any contents. The next call may move it.
float* scratch(int64_t floats);

extern const Kernel kPortable;
extern const Kernel kAvx2;
extern const Kernel kAvx512;
extern const Kernel kAvx512Bf16;

}  // namespace acclimate::matmul
