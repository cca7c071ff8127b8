#include <map>

#include "binding/commands.h"
#include "binding/values.h"
#include "infer/logits.h"
#include "model/weight_file.h"
#include "train/mean_teacher.h"
#include "train/trainer.h"

namespace acclimate::commands {
namespace {

ops::Activation activation_named(const std::string& name) {
  using enum ops::Activation;
  return std::map<std::string, ops::Activation>{
      {"gelu", kGelu}, {"gelu-tanh", kGeluTanh}, {"relu", kRelu}, {"tanh", kTanh}}
      .at(name);
}

Architecture read_architecture(const Fields& fields) {
  const Fields dropout = fields.object("dropout");
  const std::string pooling = fields.text("pooling");
  const Architecture a{
      .vocabulary = fields.integer("vocabulary"),
      .positions = fields.integer("positions"),
      .first_position = fields.integer("firstPosition"),
      .token_types = fields.integer("tokenTypes"),
      .hidden = fields.integer("hidden"),
      .intermediate = fields.integer("intermediate"),
      .layers = static_cast<int>(fields.integer("layers")),
      .heads = fields.integer("heads"),
      .labels = fields.integer("labels"),
      .activation = activation_named(fields.text("activation")),
      .norm_epsilon = fields.number("normEpsilon"),
      .pooling = pooling == "none" ? std::nullopt : std::optional(activation_named(pooling)),
      .dropout = {.embeddings = dropout.real("embeddings"),
                  .attention = dropout.real("attention"),
                  .attention_output = dropout.real("attentionOutput"),
                  .feed_forward = dropout.real("feedForward"),
                  .pooling = dropout.real("pooling"),
                  .head = dropout.real("head")},
  };
  require(a.layers > 0 && a.heads > 0 && a.hidden > 0 && a.hidden % a.heads == 0 && a.first_position >= 0,
          "layers, and heads that divide the hidden size");
  return a;
}

TensorLocation read_location(const Fields& fields) {
  const auto integer = [](const Napi::Value& value) { return value.As<Napi::Number>().Int64Value(); };
  const std::map<std::string, at::ScalarType> dtypes = {
      {"f64", at::kDouble}, {"f32", at::kFloat}, {"f16", at::kHalf}, {"bf16", at::kBFloat16}};
  return {fields.text("file"), fields.integer("offset"), dtypes.at(fields.text("dtype")),
          fields.list("shape", integer), fields.list("strides", integer)};
}

WeightSource read_source(const Napi::Value& value) {
  const Fields fields(value);
  WeightSource source{fields.text("name"), read_location(fields.object("tensor")), std::nullopt};
  if (fields.has("lora")) {
    const Fields lora = fields.object("lora");
    source.lora =
        Lora{read_location(lora.object("up")), read_location(lora.object("down")), lora.number("scale")};
  }
  return source;
}

// JavaScript takes over a copy, so that even the largest tensor costs its thread no time.
Reply tensor_reply(const at::Tensor& tensor) {
  require(tensor.defined(), "a parameter that is trained");
  return [copy = finite_on_host(tensor).clone()](Napi::Env env) {
    // The finaliser's own reference keeps the memory for as long as the buffer lives.
    const auto owner = [copy](Napi::Env, float*) {};
    const auto buffer = Napi::Buffer<float>::NewOrCopy(env, copy.data_ptr<float>(), copy.numel(), owner);
    return Napi::Float32Array::New(env, copy.numel(), buffer.ArrayBuffer(), buffer.ByteOffset());
  };
}

}  // namespace

Work load_model(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [architecture = read_architecture(fields.object("architecture")), device = fields.text("device"),
          sources = fields.list("weights", read_source), seed = fields.integer("seed"),
          spread = fields.has("spread") ? fields.number("spread") : 0.02] {
    auto weights = std::make_shared<Weights>(architecture, at::Device(device));
    weights->allocate();
    if (sources.empty()) weights->randomize(seed, spread);
    weights->reset_head(seed);
    read_weights(sources, *weights);
    return handle_reply(std::move(weights));
  };
}

Work copy_model(const Napi::Object& arguments) {
  const Fields fields(arguments);
  const int depth = fields.has("depth") ? static_cast<int>(fields.integer("depth")) : -1;
  return [model = fields.handle<Weights>("model"), depth] {
    auto copy = std::make_shared<Weights>(*model);
    if (depth >= 0) copy->copy_from(depth);
    copy->settle();
    return handle_reply(std::move(copy));
  };
}

Work share_stages(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [model = fields.handle<Weights>("model"), other = fields.handle<Weights>("other")] {
    return number_reply(model->share_with(*other));
  };
}

Work grow_model(const Napi::Object& arguments) {
  const Fields fields(arguments);
  const auto pieces = [](const Napi::Value& token) {
    const std::vector<int32_t> ids = Fields(token).array<int32_t>("pieces");
    return std::vector<int64_t>(ids.begin(), ids.end());
  };
  return [model = fields.handle<Weights>("model"), labels = fields.integer("labels"),
          tokens = fields.list("tokens", pieces), seed = fields.integer("seed")] {
    auto grown = std::make_shared<Weights>(*model);
    grown->grow(labels, tokens, seed);
    return handle_reply(std::move(grown));
  };
}

Work read_tensor(const Napi::Object& arguments) {
  const Fields fields(arguments);
  if (fields.has("logits")) {
    return [logits = fields.handle<Logits>("logits")] { return tensor_reply(logits->values); };
  }
  if (fields.has("trainer")) {
    return [trainer = fields.handle<Trainer>("trainer"), name = fields.text("gradient")] {
      return tensor_reply(trainer->gradients().named(name));
    };
  }
  if (fields.has("teacher")) {
    return [teacher = fields.handle<MeanTeacher>("teacher"), name = fields.text("name")] {
      return tensor_reply(teacher->weights().named(name));
    };
  }
  return [model = fields.handle<Weights>("model"), name = fields.text("name")] {
    return tensor_reply(model->named(name));
  };
}

}  // namespace acclimate::commands
