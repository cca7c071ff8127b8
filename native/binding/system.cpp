#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/ops/mm.h>
#include <torch/version.h>

#include <chrono>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "backend/machine.h"
#include "binding/command.h"

namespace acclimate {
namespace {

const Command kDescribe("describe", [](const Fields&) {
  return [] {
    const auto& [version, problem, cards] = cuda_installation();
    std::vector<Record> devices;
    devices.reserve(cards.size());
    for (const Card& card : cards)
      devices.push_back(
          Record()("name", card.name)("capability", card.capability)("memoryBytes", card.memory_bytes));
    Record cuda = Record()("devices", devices);
    if (!version.empty()) cuda("version", version);
    if (!problem.empty()) cuda("problem", problem);
    Record kernels;
    for (const auto& [name, precision] : kPrecisions) {
      if (const char* found = matrix_kernels(precision)) kernels(name, found);
    }
    return Record()("torch", TORCH_VERSION)("vectors", at::get_cpu_capability())("matrixKernels", kernels)(
        "threads", at::get_num_threads())("cuda", cuda);
  };
});

const Command kTimeMatmul("timeMatmul", [](const Fields& given) {
  return [device = given.text("device"), rows = given.integer("rows"), depth = given.integer("depth"),
          columns = given.integer("columns"), precision = given.precision()] {
    const Backend& backend = Backend::on(at::Device(device));
    const at::ScalarType type = backend.activation_type(precision.value_or(Precision::kFp32));
    const at::Tensor left = backend.scratch({rows, depth}, type).fill_(0.5);
    const Weight right{backend.scratch({columns, depth}, at::kFloat).fill_(0.5),
                       std::make_shared<Weight::Forms>()};
    at::Tensor product = backend.scratch({rows, columns}, type).zero_();
    const auto multiply = [&] {
      if (precision) {
        backend.linear(*precision, left, right, {}, product);
      } else {
        at::mm_out(product, left, right.values.t());
      }
      product[0][0].item();  // reading a value waits for the device
    };
    multiply();  // prepares the weight
    const auto start = std::chrono::steady_clock::now();
    multiply();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
});

// Freeing a model takes tens of milliseconds, so it is done on the compute thread too.
const Command kRelease("release", [](const Fields& given) {
  return [object = std::move(given.any_handle("handle").object), trim = given.flag("trim")]() mutable {
    object.reset();
    if (!trim) return;
    free_spare_memory();
#ifdef __GLIBC__
    malloc_trim(0);
#endif
  };
});

}  // namespace
}  // namespace acclimate
