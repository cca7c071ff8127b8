#include "backend/cpu/matmul/matmul.h"

#include <ATen/Version.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <vector>

#include "backend/parallel.h"

#ifdef ACCLIMATE_X86_KERNELS
#include <cpuid.h>
#elif defined(ACCLIMATE_ARM_KERNELS) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace acclimate::matmul {
namespace {

constexpr int64_t kProductsWorthAThread = 1 << 17;
constexpr int64_t kMostPartsForAThread = 8;

// What a part pays to make one line of an operand ready, counted in products with a line of the other.
struct LineCosts {
  int64_t left;
  int64_t right;
};
constexpr LineCosts kLeftInPlace{2, 24};
constexpr LineCosts kBothPacked{24, 24};
constexpr LineCosts kLeftQuantised{128, 4};

Kernels choose_kernels() {
  Kernels found;
#ifdef ACCLIMATE_X86_KERNELS
  // libtorch's answer obeys ATEN_CPU_CAPABILITY.
  const std::string capability = at::get_cpu_capability();
  if (capability == "AVX2") found = {.fp32 = &kAvx2, .int8 = &kAvx2Int8, .small = &kAvx2};
  if (capability == "AVX512") {
    found.fp32 = found.small = &kAvx512;
    found.int8 = __builtin_cpu_supports("avx512vnni") ? &kAvx512Int8 : &kAvx2Int8;
    std::array<unsigned, 4> features{};
    __cpuid_count(7, 0, features[0], features[1], features[2], features[3]);
    found.amx = (features[3] & (1U << 22U)) != 0;  // AMX-BF16
    if (!found.amx && __builtin_cpu_supports("avx512bf16")) found.bf16 = &kAvx512Bf16;
  }
#elif defined(ACCLIMATE_ARM_KERNELS)
  // Large fp32 products stay with libtorch, which on a Mac has the matrix unit.
  found.small = &kNeon;
#ifdef __linux__
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) == 0) return found;
#endif
  found.int8 = &kNeonInt8;
#endif
  return found;
}

int64_t share(int64_t size, int64_t parts, int64_t multiple) {
  return (size + parts * multiple - 1) / (parts * multiple) * multiple;
}

struct Size {
  int64_t rows;
  int64_t columns;
};

// The size that finishes soonest. More parts are worth 1% for each doubling, as cores seldom run equally
// fast.
Size part_size(Size whole, Size tile, LineCosts costs, int64_t threads) {
  Size best = whole;
  double lowest = INFINITY;
  double discount = 1;
  for (int64_t turns = 1; turns <= kMostPartsForAThread; turns *= 2, discount *= 0.99) {
    for (int64_t down = 1; down <= turns * threads; ++down) {
      const Size part{share(whole.rows, down, tile.rows),
                      share(whole.columns, turns * threads / down, tile.columns)};
      const double cost = discount * turns * (part.rows + costs.right) * (part.columns + costs.left);
      if (cost >= lowest) continue;
      lowest = cost;
      best = part;
    }
  }
  return best;
}

// Calls work(part, column) for rectangles of the output, which threads take as they come free. The depth is
// never divided, so the number of threads changes no sum.
template <typename Work>
void for_parts(const Product& whole, Size tile, LineCosts costs, const Work& work) {
  const int64_t threads = std::min<int64_t>(whole.rows * whole.depth * whole.columns / kProductsWorthAThread,
                                            at::get_num_threads());
  if (threads <= 1) return work(whole, 0);
  const Size size = part_size({whole.rows, whole.columns}, tile, costs, threads);
  const int64_t across = share(whole.columns, size.columns, 1);
  const int64_t parts = share(whole.rows, size.rows, 1) * across;
  std::atomic<int64_t> next = 0;
  parallel_for(0, threads, 1, [&](int64_t, int64_t) {
    for (int64_t index = next++; index < parts; index = next++) {
      const int64_t row = index / across * size.rows;
      const int64_t column = index % across * size.columns;
      Product part = whole;
      part.rows = std::min(size.rows, whole.rows - row);
      part.columns = std::min(size.columns, whole.columns - column);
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
  const LineCosts costs = kernel.rounds || product.left.column_stride != 1 ? kBothPacked : kLeftInPlace;
  for_parts(product, {kernel.tile_rows, kernel.tile_columns}, costs,
            [&](const Product& part, int64_t) { kernel.multiply(part); });
}

int64_t prepared_size(const Int8Kernel& kernel, int64_t columns, int64_t depth) {
  return share(columns, kernel.tile_columns, 1) * kernel.panel_size(depth);
}

void prepare(const Int8Kernel& kernel, const float* weight, int64_t columns, int64_t depth, float* panels) {
  parallel_for(0, share(columns, kernel.tile_columns, 1), 1, [&](int64_t begin, int64_t end) {
    for (int64_t panel = begin; panel < end; ++panel) {
      const int64_t column = panel * kernel.tile_columns;
      kernel.prepare_panel(weight + column * depth, columns - column, depth,
                           panels + prepared_size(kernel, column, depth));
    }
  });
}

void multiply(const Int8Kernel& kernel, const Product& product, const float* panels) {
  for_parts(product, {kernel.tile_rows, kernel.tile_columns}, kLeftQuantised,
            [&](const Product& part, int64_t column) {
              kernel.multiply(part, panels + prepared_size(kernel, column, product.depth));
            });
}

}  // namespace acclimate::matmul
