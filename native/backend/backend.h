// All that differs between devices. This class is itself the plain backend: aten/ writes each kernel in ATen,
// which runs anywhere and is the reference. cpu/ and cuda/ override what they can do faster.
//
// Matrices are [rows, width], and contiguous. A parameter's gradient is fp32, and is added to.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>

#include "backend/activation.h"
#include "backend/chains.h"
#include "backend/graphs.h"
#include "backend/mask.h"

namespace acclimate {

// What the matrix products of the layers round their operands to. Sums are never rounded. int8 is for the
// forward pass of weights that are not being trained; elsewhere it means fp32.
enum class Precision : uint8_t { kFp32, kBf16, kInt8 };
constexpr std::array<std::pair<const char*, Precision>, 3> kPrecisions = {
    {{"fp32", Precision::kFp32}, {"bf16", Precision::kBf16}, {"int8", Precision::kInt8}}};

// A parameter's values, with the other forms in which products read them.
struct Weight {
  // By type, each made on first use and never replaced, since a graph may hold its address.
  using Forms = std::array<at::Tensor, static_cast<size_t>(at::ScalarType::NumOptions)>;

  at::Tensor values;
  std::shared_ptr<Forms> forms{};  // shared by the copies that share `values`; null while it is trained
  at::Tensor halves{};             // while it is trained in 16 bits
};

struct Dropout {
  at::Tensor row_keys;  // [rows] int32; not read when the rate is 0
  uint32_t site = 0;
  float rate = 0;

  Mask mask() const {
    return rate == 0 ? Mask{} : Mask{static_cast<const uint32_t*>(row_keys.const_data_ptr()), site, rate};
  }
};

// output = normalized ∘ gain + shift, with s = dropout(x + bias) + residual and normalized = (s − mean s) /
// deviation s
struct Norm {
  at::Tensor normalized;         // may be x
  at::Tensor inverse_deviation;  // [rows, 1]
  at::Tensor gain;
  Dropout dropout;
};

// Those of the parameters in the formula above, or their gradients.
struct NormParameters {
  at::Tensor bias;
  at::Tensor gain;
  at::Tensor shift;
};

// For each sequence and head: context = dropout(softmax(scale · S)) V, where
//   S[i, j] = q[i] · k[j] + q[i] · position_keys[d] + k[j] · position_queries[d],   d = the row for i − j
// The probabilities are never kept: the backward pass computes them again.
struct Attention {
  const Packed& batch;
  at::Tensor qkv;  // [tokens, 3 · hidden]
  int64_t heads;
  float scale;
  int64_t window;   // a token sees so many on each side; all if it is negative
  Dropout dropout;  // a query's row has heads · length elements
  // [distances, hidden] each. Either may be undefined.
  at::Tensor position_keys;
  at::Tensor position_queries;
  at::Tensor distance_rows;  // [2 · longest − 1] int64, ascending: d for each i − j, from 1 − longest

  int64_t head_size() const { return qkv.size(1) / 3 / heads; }
  bool is_relative() const { return position_keys.defined() || position_queries.defined(); }
};

// A copy to the host that nobody has to wait for.
struct Arriving {
  at::Tensor values;
  std::function<bool(bool wait)> has_arrived;
};

class Backend {
 public:
  explicit Backend(at::Device device) : device_(device) {}
  virtual ~Backend() = default;

  // The one that this thread's job has chosen for the device. It lasts for good.
  static const Backend& on(at::Device device);

  at::Device device() const { return device_; }
  // Whether a kernel has ended, in the host's memory, when its call returns.
  virtual bool waits() const { return device_.is_cpu(); }
  // Of the operands of the products below the head, and of most hidden states.
  virtual at::ScalarType activation_type(std::optional<Precision>) const { return at::kFloat; }
  // The shape in which a training batch runs.
  virtual Shape bucket_of(const Shape& shape) const { return shape; }
  // Null where work is not replayed.
  virtual std::unique_ptr<Graphs> graphs() const { return nullptr; }
  // For kernels that draw masks of their own.
  virtual void seed(uint64_t) const {}

  // With any contents.
  virtual at::Tensor scratch(at::IntArrayRef sizes, at::ScalarType type) const;
  // Only of a backend that does not wait.
  virtual int64_t free_bytes() const { return 0; }
  virtual void upload(std::span<const std::byte> bytes, const at::Tensor& into) const;
  virtual Arriving download(const at::Tensor& values) const;

  // The weight as a matrix [out, in], for products with states of this type.
  virtual at::Tensor operand(const Weight& weight, at::ScalarType type) const;
  // y ← x · weightᵀ + bias. `bias` may be undefined.
  virtual void linear(Precision precision, const at::Tensor& x, const Weight& weight, const at::Tensor& bias,
                      at::Tensor y) const;
  // out ← left · right, added to what it holds if `accumulate`. An operand may be transposed.
  virtual void multiply(Precision precision, const at::Tensor& left, const at::Tensor& right, at::Tensor out,
                        bool accumulate) const;
  // sum += factor · x, where `factor` is one number.
  virtual void add_scaled(const at::Tensor& sum, const at::Tensor& x, const at::Tensor& factor) const;

  // x ← x ∘ mask. It is its own backward pass.
  virtual void dropout(const at::Tensor& x, const Dropout& dropout) const;

  // x ← f(x + bias), and slope ← f′(x + bias) if that is defined.
  virtual void activate(Activation f, at::Tensor x, const at::Tensor& bias, const at::Tensor& slope) const;
  // gradient ← gradient ∘ slope
  virtual void activate_backward(const at::Tensor& gradient, const at::Tensor& slope,
                                 const at::Tensor& bias_gradient) const;

  // f(a) ∘ b, where x = [a, b]; and the gradient of x.
  virtual at::Tensor gate(Activation f, const at::Tensor& x) const;
  virtual at::Tensor gate_backward(Activation f, const at::Tensor& x, const at::Tensor& gradient) const;

  // `residual` may be undefined.
  virtual void normalize(const Norm& norm, const at::Tensor& x, const at::Tensor& residual,
                         const NormParameters& parameters, double epsilon, const at::Tensor& output) const;
  // `gradient` holds the output's on entry, and the residual's on return.
  virtual void normalize_backward(const Norm& norm, const at::Tensor& gradient, const at::Tensor& x_gradient,
                                  const NormParameters& gradients) const;

  // In each head [a, b] of the queries and keys: [a ∘ cos − b ∘ sin, b ∘ cos + a ∘ sin], by the row of the
  // tables [places, head size / 2] that `positions` gives.
  virtual void rotate(const at::Tensor& qkv, const at::Tensor& positions, const at::Tensor& cosines,
                      const at::Tensor& sines) const;

  // Gives the context [tokens, hidden]. `kept` is null unless a backward pass may follow, which then gets it.
  virtual at::Tensor attend(const Attention& attention, std::vector<at::Tensor>* kept) const;
  // The gradients of qkv, position_keys and position_queries.
  virtual std::vector<at::Tensor> attend_backward(const Attention& attention,
                                                  std::span<const at::Tensor> kept,
                                                  const at::Tensor& gradient) const;

  // `scheme` must outlive the result.
  virtual std::unique_ptr<ChainKernels> chains(const crf::Scheme& scheme) const;

 private:
  at::Device device_;
};

// The gradients of the inputs of a formula in ATen, from that of its output, by running it again under
// autograd. Inputs that are undefined or hold integers get none. The formula must read no tensor but these.
using Formula = std::function<at::Tensor(const std::vector<at::Tensor>& inputs)>;
std::vector<at::Tensor> differentiate(const Formula& formula, std::vector<at::Tensor> inputs,
                                      const at::Tensor& gradient);

}  // namespace acclimate
