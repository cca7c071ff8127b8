#include "model/weight_file.h"

#include <ATen/ops/empty.h>

#include <cmath>
#include <fstream>

#include "core/failure.h"
#include "core/interrupt.h"
#include "core/path.h"

namespace acclimate {
namespace {

void read_bytes(const TensorLocation& location, const at::Tensor& into) {
  std::ifstream file(path_of(location.file), std::ios::binary);
  file.seekg(location.offset);
  file.read(static_cast<char*>(into.data_ptr()), static_cast<std::streamsize>(into.nbytes()));
  if (!file) {
    throw Failure("MODEL_CORRUPT",
                  location.file + ": The file ends before its weights do. Get a new copy of it.");
  }
}

// `into` is contiguous, on any device.
void read_tensor(const TensorLocation& location, const at::Tensor& into) {
  require(into.sizes().equals(location.shape) && location.strides.size() == location.shape.size(),
          "weights of the shapes in the model's config");
  if (into.is_cpu() && location.dtype == at::kFloat && into.strides().equals(location.strides)) {
    read_bytes(location, into);
    return;
  }
  int64_t extent = 1;
  for (size_t i = 0; i < location.shape.size(); ++i) extent += (location.shape[i] - 1) * location.strides[i];
  const at::Tensor stored = at::empty({extent}, location.dtype);
  read_bytes(location, stored);
  into.copy_(stored.as_strided(location.shape, location.strides));
}

void require_finite(const at::Tensor& weight, const std::string& name, const std::string& file) {
  if (std::isfinite(weight.sum().item<float>())) return;
  throw Failure("NOT_FINITE", file + ": The weight " + name +
                                  " holds NaN or infinite values. Use an earlier checkpoint of this model.");
}

}  // namespace

void read_weights(const std::vector<WeightSource>& sources, Weights& weights) {
  for (const WeightSource& source : sources) {
    allow_interrupt();
    const at::Tensor weight = weights.named(source.name);
    read_tensor(source.tensor, weight);
    require_finite(weight, source.name, source.tensor.file);
    if (!source.lora) continue;
    const at::Tensor up = weight.new_empty(source.lora->up.shape);
    const at::Tensor down = weight.new_empty(source.lora->down.shape);
    read_tensor(source.lora->up, up);
    read_tensor(source.lora->down, down);
    weight.addmm_(up, down, 1, source.lora->scale);
    require_finite(weight, source.name, source.lora->up.file);
  }
}

}  // namespace acclimate
