#include <limits>

#include "binding/commands.h"
#include "binding/values.h"
#include "train/mean_teacher.h"
#include "train/state.h"
#include "train/trainer.h"

namespace acclimate::commands {
namespace {

Reply state_reply(std::vector<at::Tensor> tensors, std::function<void()> after_load = nullptr) {
  return handle_reply(std::make_shared<State>(std::move(tensors), std::move(after_load)));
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
  if (fields.has("outputs")) {
    return [outputs = fields.handle<Outputs>("outputs")] {
      return handle_reply(std::make_shared<State>(outputs));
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
  return [state = Fields(arguments).handle<State>("state")] { return number_reply(state->bytes()); };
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

Work share_state(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [state = fields.handle<State>("state"), team = fields.handle<Team>("team"),
          from = static_cast<int>(fields.integer("from"))] {
    state->share(*team, from);
    return nothing();
  };
}

}  // namespace acclimate::commands
