#include "matmul/matmul.h"

#include <ATen/Parallel.h>
#include <ATen/Version.h>

#include <algorithm>
#include <vector>

namespace acclimate::matmul {
namespace {

constexpr int64_t kProductsWorthAThread = 1 << 17;
// Fetching and packing a line of an operand costs about as much as multiplying it by this many lines.
constexpr int64_t kLineCost = 32;

Kernels choose_kernels() {
  Kernels found;
#ifdef ACCLIMATE_X86_KERNELS
  // libtorch's answer obeys ATEN_CPU_CAPABILITY.
  const std::string capability = at::get_cpu_capability();
  if (capability == "AVX2") found.fp32 = &kAvx2;
  if (capability == "AVX512") {
    found.fp32 = &kAvx512;
    if (__builtin_cpu_supports("avx512bf16")) found.bf16 = &kAvx512Bf16;
  }
#endif
  return found;
}

int64_t share(int64_t size, int64_t parts, int64_t multiple) {
  return (size + parts * multiple - 1) / (parts * multiple) * multiple;
}

// Calls work(part, column) for a rectangle of the output on each thread. The depth is never divided, so the
// number of threads changes no sum.
template <typename Work>
void for_parts(const Product& whole, int64_t tile_rows, int64_t tile_columns, const Work& work) {
  const int64_t threads = std::clamp<int64_t>(
      whole.rows * whole.depth * whole.columns / kProductsWorthAThread, 1, at::get_num_threads());
  const auto cost = [](int64_t rows, int64_t columns) { return (rows + kLineCost) * (columns + kLineCost); };
  int64_t rows = whole.rows;
  int64_t columns = whole.columns;
  for (int64_t down = 1; down <= threads; ++down) {
    const int64_t height = share(whole.rows, down, tile_rows);
    const int64_t width = share(whole.columns, threads / down, tile_columns);
    if (cost(height, width) >= cost(rows, columns)) continue;
    rows = height;
    columns = width;
  }
  const int64_t across = share(whole.columns, columns, 1);
  at::parallel_for(0, share(whole.rows, rows, 1) * across, 1, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t row = index / across * rows;
      const int64_t column = index % across * columns;
      Product part = whole;
      part.rows = std::min(rows, whole.rows - row);
      part.columns = std::min(columns, whole.columns - column);
      part.left.data += row * whole.left.row_stride;
      part.right.data += column * whole.right.column_stride;
      part.out += row * whole.out_stride + column;
      if (part.bias != nullptr) part.bias += column;
      work(part, column);
    }
  });
}

}  // namespace

float* scratch(int64_t floats) {
  struct alignas(64) Line {
    float values[16];
  };
  static thread_local std::vector<Line> lines;
  const size_t needed = floats / 16 + 1;
  if (lines.size() < needed) lines = std::vector<Line>(needed);
  return lines.front().values;
}

const Kernels& kernels() {
  static const Kernels chosen = choose_kernels();
  return chosen;
}

void multiply(const Kernel& kernel, const Product& product) {
  for_parts(product, kernel.tile_rows, kernel.tile_columns,
            [&](const Product& part, int64_t) { kernel.multiply(part); });
}

}  // namespace acclimate::matmul
