// Reads weights from where src/pretrained found them, whatever the file's format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/weights.h"

namespace acclimate {

struct TensorLocation {
  std::string file;
  int64_t offset = 0;  // in bytes
  at::ScalarType dtype = at::kFloat;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

// weight += scale · up [out, rank] · down [rank, in]
struct Lora {
  TensorLocation up;
  TensorLocation down;
  double scale = 0;
};

struct WeightSource {
  std::string name;
  TensorLocation tensor;
  std::optional<Lora> lora;
};

// Throws NOT_FINITE if a weight is NaN or infinite.
void read_weights(const std::vector<WeightSource>& sources, Weights& weights);

}  // namespace acclimate
