#include <ATen/ops/zeros.h>

#include <limits>

#include "binding/commands.h"
#include "binding/values.h"
#include "core/file_lock.h"
#include "infer/logits.h"
#include "train/mean_teacher.h"
#include "train/state.h"
#include "train/trainer.h"

namespace acclimate::commands {
namespace {

Reply state_reply(std::vector<at::Tensor> tensors, std::function<void()> after_load = nullptr) {
  return handle_reply(std::make_shared<State>(State{std::move(tensors), std::move(after_load)}));
}

Reply checksum_reply(uint64_t sum) {
  return [sum](Napi::Env env) { return Napi::String::New(env, std::to_string(sum)); };
}

}  // namespace

Work state_of(const Napi::Object& arguments) {
  const Fields fields(arguments);
  if (fields.has("trainer")) {
    return [trainer = fields.handle<Trainer>("trainer")] {
      return state_reply(trainer->state(), [trainer] { trainer->after_load(); });
    };
  }
  if (fields.has("logits")) {
    return [parts = fields.handles<Logits>("logits")] {
      std::vector<at::Tensor> tensors;
      tensors.reserve(parts.size());
      for (const std::shared_ptr<Logits>& part : parts) tensors.push_back(part->values);
      return state_reply(std::move(tensors));
    };
  }
  const auto from = static_cast<int>(fields.integer("from"));
  const int to = fields.has("to") ? static_cast<int>(fields.integer("to")) : std::numeric_limits<int>::max();
  if (fields.has("teacher")) {
    return [teacher = fields.handle<MeanTeacher>("teacher"), from, to] {
      return state_reply(tensors_of(teacher->weights(), from, to));
    };
  }
  return [model = fields.handle<Weights>("model"), from, to] {
    return state_reply(tensors_of(*model, from, to));
  };
}

Work measure_state(const Napi::Object& arguments) {
  return [state = Fields(arguments).handle<State>("state")]() -> Reply {
    return [bytes = state->bytes()](Napi::Env env) { return Napi::Value::From(env, bytes); };
  };
}

Work save_state(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [state = fields.handle<State>("state"),
          file = fields.has("file") ? std::optional(fields.text("file")) : std::nullopt] {
    return checksum_reply(state->save(file));
  };
}

Work load_state(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [state = fields.handle<State>("state"), file = fields.text("file")] {
    return checksum_reply(state->load(file));
  };
}

Work create_logits(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [model = fields.handle<Weights>("model"), corpus = fields.handle<Corpus>("corpus"),
          sequences = fields.array<int32_t>("sequences")] {
    corpus->check(sequences);
    std::vector<int64_t> offsets = {0};
    for (const int32_t sequence : sequences) {
      offsets.push_back(offsets.back() + std::ssize(corpus->unit_rows(sequence)));
    }
    const at::Tensor values = at::zeros({offsets.back(), model->architecture.labels}, at::kFloat);
    return handle_reply(std::make_shared<Logits>(Logits{corpus, sequences, std::move(offsets), values}));
  };
}

Work lock_file(const Napi::Object& arguments) {
  return [file = Fields(arguments).text("file")] { return handle_reply(std::make_shared<FileLock>(file)); };
}

}  // namespace acclimate::commands
