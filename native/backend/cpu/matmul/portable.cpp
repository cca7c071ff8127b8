// For attention on processors that have no other kernel.
#include "backend/cpu/matmul/blocks.h"

namespace acclimate::matmul {
namespace {

struct Portable {
  static constexpr int kLanes = 4;
  static constexpr int kTileRows = 4;
  static constexpr int kTileVectors = 3;
  static constexpr int64_t kBlockWords = 384;
  static constexpr int64_t kBlockColumns = 96;

  struct Vector {
    float lanes[kLanes];
    Vector operator+(Vector other) const { return multiply_add(other, broadcast(1), *this); }
  };

  static Vector broadcast(float value) { return {value, value, value, value}; }
  static Vector load(const float* from, int64_t count = kLanes) {
    Vector value{};
    for (int i = 0; i < least(count, kLanes); ++i) value.lanes[i] = from[i];
    return value;
  }
  static void store(float* to, Vector value, int64_t count = kLanes) {
    for (int i = 0; i < least(count, kLanes); ++i) to[i] = value.lanes[i];
  }
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    for (int i = 0; i < kLanes; ++i) sum.lanes[i] += a.lanes[i] * b.lanes[i];
    return sum;
  }
  static void interleave(Vector& a, Vector& b) {
    const Vector first_halves{a.lanes[0], b.lanes[0], a.lanes[1], b.lanes[1]};
    b = {a.lanes[2], b.lanes[2], a.lanes[3], b.lanes[3]};
    a = first_halves;
  }
};

}  // namespace

const Kernel kPortable = kernel_of<Fp32<Portable>>("portable");

}  // namespace acclimate::matmul
