// One of the model's matrix products on given operands, so that tests can hold it against double precision.
#include <ATen/ops/tensor.h>

#include "binding/command.h"

namespace acclimate {
namespace {

const Command kInspectMatmul("inspectMatmul", [](const Fields& given) {
  return [precision = *given.precision(), product = given.text("product"), depth = given.integer("depth"),
          lefts = given.array<float>("left"), rights = given.array<float>("right"),
          starts = given.array<float>("start")] {
    const Backend& backend = Backend::on(at::kCPU);
    const at::Tensor left = at::tensor(lefts).view({-1, depth});
    const at::Tensor right = at::tensor(rights).view({depth, -1});
    const at::Tensor start = at::tensor(starts).view({left.size(0), right.size(1)});
    const at::Tensor out = start.clone();
    if (product == "inputGradient" || product == "weightGradient") {
      backend.multiply(precision, product == "inputGradient" ? left : left.t().contiguous().t(), right, out,
                       true);
    } else {
      const Weight weight{right.t().contiguous(), std::make_shared<Weight::Forms>()};
      backend.linear(precision, left, weight, product == "linear" ? start[0] : at::Tensor(), out);
    }
    return std::vector(out.data_ptr<float>(), out.data_ptr<float>() + out.numel());
  };
});

}  // namespace
}  // namespace acclimate
