#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/ops/mm.h>
#include <torch/version.h>

#include <chrono>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "binding/commands.h"
#include "binding/values.h"
#include "core/workspace.h"
#include "gpu/cuda.h"
#include "ops/linear.h"
#include "ops/linear_cpu.h"

namespace acclimate::commands {
namespace {

Napi::Object described(Napi::Env env, const gpu::cuda::Installation& cuda) {
  Napi::Array devices = Napi::Array::New(env);
  for (const gpu::cuda::Card& card : cuda.devices) {
    Napi::Object device = Napi::Object::New(env);
    device.Set("name", card.name);
    device.Set("capability", card.capability);
    device.Set("memoryBytes", card.memory_bytes);
    devices.Set(devices.Length(), device);
  }
  Napi::Object result = Napi::Object::New(env);
  if (!cuda.version.empty()) result.Set("version", cuda.version);
  if (!cuda.problem.empty()) result.Set("problem", cuda.problem);
  result.Set("devices", devices);
  return result;
}

}  // namespace

Work describe(const Napi::Object&) {
  return []() -> Reply {
    return [threads = at::get_num_threads(), vectors = at::get_cpu_capability(),
            cuda = gpu::cuda::installation()](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("torch", TORCH_VERSION);
      result.Set("vectors", vectors);
      Napi::Object kernels = Napi::Object::New(env);
      for (const auto& [name, precision] : ops::kPrecisions) {
        if (const char* found = ops::cpu::matrix_kernels(precision)) kernels.Set(name, found);
      }
      result.Set("matrixKernels", kernels);
      result.Set("threads", threads);
      result.Set("cuda", described(env, cuda));
      return result;
    };
  };
}

Work time_matmul(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [device = fields.text("device"), rows = fields.integer("rows"), depth = fields.integer("depth"),
          columns = fields.integer("columns"), own = fields.has("precision"),
          precision = fields.precision("precision")]() -> Reply {
    const at::Device where(device);
    const at::ScalarType type = ops::on_gpu(where) ? gpu::activation_type(where, precision) : at::kFloat;
    Workspace workspace(where);
    const at::Tensor left = workspace.take(rows, depth, type).fill_(0.5);
    const at::Tensor right = workspace.take(columns, depth).fill_(0.5);
    at::Tensor product = workspace.take(rows, columns, type).zero_();
    const ops::Affine layer{right, {}, std::make_shared<ops::Prepared>()};
    const auto multiply = [&] {
      if (own) {
        ops::project(precision, left, layer, product);
      } else {
        at::mm_out(product, left, right.t());
      }
      product[0][0].item();  // reading a value waits for the device
    };
    multiply();  // prepares the weight
    const auto start = std::chrono::steady_clock::now();
    multiply();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return number_reply(elapsed.count());
  };
}

// Freeing a model takes tens of milliseconds, so it is done on the compute thread too.
Work release(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [object = std::move(fields.any_handle("handle").object), trim = fields.flag("trim")]() mutable {
    object.reset();
    if (trim) {
      Workspace::free_unused();
      gpu::cuda::free_unused();
#ifdef __GLIBC__
      malloc_trim(0);
#endif
    }
    return nothing();
  };
}

}  // namespace acclimate::commands
