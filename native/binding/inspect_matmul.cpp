// One of the model's matrix products on given operands, so that tests can hold it against double precision.
#include <ATen/ops/tensor.h>

#include "binding/commands.h"
#include "binding/values.h"
#include "ops/linear.h"

namespace acclimate::commands {

Work inspect_matmul(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return
      [precision = fields.precision("precision"), product = fields.text("product"),
       depth = fields.integer("depth"), left_values = fields.array<float>("left"),
       right_values = fields.array<float>("right"), start_values = fields.array<float>("start")]() -> Reply {
        const at::Tensor left = at::tensor(left_values).view({-1, depth});
        const at::Tensor right = at::tensor(right_values).view({depth, -1});
        const at::Tensor start = at::tensor(start_values).view({left.size(0), right.size(1)});
        const at::Tensor out = start.clone();
        if (product == "inputGradient") {
          ops::input_gradient(precision, left, {right, {}, nullptr}, out, true);
        } else if (product == "weightGradient") {
          ops::add_weight_gradient(precision, left.t().contiguous(), right, out);
        } else {
          const ops::Affine layer{right.t().contiguous(), start[0], std::make_shared<ops::Prepared>()};
          (product == "linear" ? ops::linear : ops::project)(precision, left, layer, out);
        }
        return [values = std::vector(ops::floats(out), ops::floats(out) + out.numel())](Napi::Env env) {
          return typed_array(env, values);
        };
      };
}

}  // namespace acclimate::commands
