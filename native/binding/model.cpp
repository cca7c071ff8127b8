#include "binding/architecture.h"
#include "binding/command.h"
#include "core/finite.h"
#include "infer/logits.h"
#include "model/weight_file.h"
#include "train/mean_teacher.h"
#include "train/trainer.h"

namespace acclimate {
namespace {

TensorLocation read_location(const Fields& fields) {
  const std::map<std::string, at::ScalarType> dtypes = {
      {"f64", at::kDouble}, {"f32", at::kFloat}, {"f16", at::kHalf}, {"bf16", at::kBFloat16}};
  return {fields.text("file"), fields.integer("offset"), dtypes.at(fields.text("dtype")),
          fields.integers("shape"), fields.integers("strides")};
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

const Command kLoadModel("loadModel", [](const Fields& given) {
  return [architecture = read_architecture(given.object("architecture")), device = given.text("device"),
          sources = given.list("weights", read_source), seed = given.integer("seed"),
          spread = given.number("spread", 0.02)] {
    auto weights = std::make_shared<Weights>(architecture, at::Device(device));
    weights->allocate();
    weights->reset(sources.empty() ? 0 : architecture->encoder_depth(), seed, spread);
    read_weights(sources, *weights);
    return weights;
  };
});

const Command kCopyModel("copyModel", [](const Fields& given) {
  return [model = given.handle<Weights>("model"), depth = given.small("depth", -1)] {
    auto copy = std::make_shared<Weights>(*model);
    if (depth >= 0) copy->copy_from(depth);
    copy->settle();
    return copy;
  };
});

const Command kShareStages("shareStages", [](const Fields& given) {
  return [model = given.handle<Weights>("model"), other = given.handle<Weights>("other")] {
    return model->share_with(*other);
  };
});

const Command kGrowModel("growModel", [](const Fields& given) {
  const auto pieces = [](const Napi::Value& token) { return Fields(token).integers("pieces"); };
  return [model = given.handle<Weights>("model"),
          architecture = read_architecture(given.object("architecture")), origins = given.integers("origins"),
          tokens = given.list("tokens", pieces), seed = given.integer("seed")] {
    return std::make_shared<Weights>(model->grown(architecture, origins, tokens, seed));
  };
});

const Command kDeriveModel("deriveModel", [](const Fields& given) {
  const auto read_copy = [](const Napi::Value& value) {
    const Fields copy(value);
    return std::tuple(copy.text("name"), copy.handle<Weights>("model"), copy.text("from"));
  };
  const Fields words = given.object("words");
  return [architecture = read_architecture(given.object("architecture")), seed = given.integer("seed"),
          copies = given.list("copies", read_copy), donor = words.handle<Weights>("model"),
          starts = words.array<int32_t>("starts"), pieces = words.array<int32_t>("pieces"),
          factors = words.array<float>("factors")] {
    auto weights = std::make_shared<Weights>(architecture, donor->device);
    weights->allocate();
    weights->reset(architecture->encoder_depth(), seed);
    weights->mix_words(*donor, starts, pieces, factors, seed);
    for (const auto& [name, model, from] : copies) weights->named(name).copy_(model->named(from));
    return weights;
  };
});

const Command kReadLogits("readLogits", [](const Fields& given) {
  return [logits = given.handle<Logits>("logits")] { return tensor_reply(logits->values); };
});

const Command kReadTensor("readTensor", [](const Fields& given) {
  return [trainer = given.optional_handle<Trainer>("trainer"),
          teacher = given.optional_handle<MeanTeacher>("teacher"),
          model = given.optional_handle<Weights>("model"), name = given.text("name")] {
    require(trainer || teacher || model, "something that has parameters");
    return tensor_reply((trainer ? trainer->gradients() : teacher ? teacher->weights() : *model).named(name));
  };
});

}  // namespace
}  // namespace acclimate
