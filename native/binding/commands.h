// The addon's whole surface. src/engine/commands.ts gives each command's arguments and result.
#pragma once

#include "binding/call.h"

namespace acclimate::commands {

// system.cpp
Work describe(const Napi::Object& arguments);
Work time_matmul(const Napi::Object& arguments);
Work release(const Napi::Object& arguments);

// model.cpp
Work load_model(const Napi::Object& arguments);
Work copy_model(const Napi::Object& arguments);
Work share_stages(const Napi::Object& arguments);
Work grow_model(const Napi::Object& arguments);
Work read_tensor(const Napi::Object& arguments);

// team.cpp
Work join_team(const Napi::Object& arguments);
Work rank_of(const Napi::Object& arguments);
Work gather(const Napi::Object& arguments);
Work stop_team(const Napi::Object& arguments);
void leave_job(const Napi::CallbackInfo& info);

// corpus.cpp
Work create_store(const Napi::Object& arguments);
Work measure_store(const Napi::Object& arguments);
Work create_corpus(const Napi::Object& arguments);
Work extend_corpus(const Napi::Object& arguments);
Work create_cache(const Napi::Object& arguments);
Work create_outputs(const Napi::Object& arguments);
Work keep_logits(const Napi::Object& arguments);
Work fetch_logits(const Napi::Object& arguments);
Work complete_outputs(const Napi::Object& arguments);

// inference.cpp
Work create_scheme(const Napi::Object& arguments);
Work encode(const Napi::Object& arguments);
Work decode(const Napi::Object& arguments);

// targets.cpp
Work create_charts(const Napi::Object& arguments);
Work build_charts(const Napi::Object& arguments);
Work constrain_charts(const Napi::Object& arguments);
Work compare_charts(const Napi::Object& arguments);
Work create_soft_labels(const Napi::Object& arguments);
Work create_class_labels(const Napi::Object& arguments);
Work count_taught(const Napi::Object& arguments);
Work create_mean_teacher(const Napi::Object& arguments);
Work consult_prototypes(const Napi::Object& arguments);

// training.cpp
Work create_trainer(const Napi::Object& arguments);
Work student(const Napi::Object& arguments);
Work step(const Napi::Object& arguments);
Work drain(const Napi::Object& arguments);

// checkpoints.cpp
Work state_of(const Napi::Object& arguments);
Work measure_state(const Napi::Object& arguments);
Work save_state(const Napi::Object& arguments);
Work load_state(const Napi::Object& arguments);
Work share_state(const Napi::Object& arguments);

// inspect_crf.cpp
Work inspect_crf(const Napi::Object& arguments);
Work time_crf(const Napi::Object& arguments);

// inspect_matmul.cpp
Work inspect_matmul(const Napi::Object& arguments);

}  // namespace acclimate::commands
