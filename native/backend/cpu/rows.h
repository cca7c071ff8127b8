// Runs a kernel over the rows of a matrix, on the engine's threads.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "backend/cpu/cpu.h"
#include "backend/parallel.h"

namespace acclimate::cpu {

constexpr int64_t kRowsWorthAThread = 8;

// Calls kernel(row, width).
template <typename Kernel>
void for_rows(const at::Tensor& matrix, const Kernel& kernel) {
  parallel_for(0, matrix.size(0), kRowsWorthAThread, [&, width = matrix.size(1)](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) kernel(row, width);
  });
}

// Calls kernel(row, width, sums), which adds to `sums`, a [totals.size(), width] matrix. The threads' sums
// are added to `totals` in a fixed order, so one thread count gives one result.
template <typename Kernel>
void sum_over_rows(const at::Tensor& matrix, std::initializer_list<float*> totals, const Kernel& kernel) {
  const int64_t rows = matrix.size(0);
  const int64_t width = matrix.size(1);
  const int64_t parts = std::clamp<int64_t>(rows / kRowsWorthAThread, 1, at::get_num_threads());
  const int64_t part_size = static_cast<int64_t>(totals.size()) * width;
  std::vector<float> sums(parts * part_size);
  parallel_for(0, parts, 1, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      for (int64_t row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
        kernel(row, width, sums.data() + part * part_size);
      }
    }
  });
  const float* sum = sums.data();
  for (int64_t part = 0; part < parts; ++part) {
    for (float* total : totals) {
      for (int64_t i = 0; i < width; ++i) total[i] += *sum++;
    }
  }
}

}  // namespace acclimate::cpu
