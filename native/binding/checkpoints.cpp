#include "binding/command.h"
#include "train/mean_teacher.h"
#include "train/state.h"
#include "train/trainer.h"

namespace acclimate {
namespace {

const Command kStateOf("stateOf", [](const Fields& given) {
  return [trainer = given.optional_handle<Trainer>("trainer"),
          outputs = given.optional_handle<Outputs>("outputs"),
          teacher = given.optional_handle<MeanTeacher>("teacher"),
          model = given.optional_handle<Weights>("model"), from = given.small("from"),
          to = given.small("to", std::numeric_limits<int>::max())] {
    if (trainer) return std::make_shared<State>(trainer->state(), [trainer] { trainer->after_load(); });
    if (outputs) return std::make_shared<State>(outputs);
    require(teacher || model, "something that has a state");
    return std::make_shared<State>((teacher ? teacher->weights() : *model).tensors(from, to));
  };
});

const Command kMeasureState("measureState", [](const Fields& given) {
  return [state = given.handle<State>("state")] { return state->bytes(); };
});

const Command kSaveState("saveState", [](const Fields& given) {
  return [state = given.handle<State>("state"),
          file = given.has("file") ? std::optional(given.text("file")) : std::nullopt] {
    return std::to_string(state->save(file));
  };
});

const Command kLoadState("loadState", [](const Fields& given) {
  return [state = given.handle<State>("state"), file = given.text("file")] {
    return std::to_string(state->load(file));
  };
});

const Command kShareState("shareState", [](const Fields& given) {
  return [state = given.handle<State>("state"), team = given.handle_or_default<Team>("team"),
          from = given.small("from")] { state->share(*team, from); };
});

}  // namespace
}  // namespace acclimate
