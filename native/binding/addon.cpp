#include "binding/commands.h"

namespace {

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  using namespace acclimate;
  start_calls(env);
  const std::initializer_list<std::pair<const char*, Command>> all = {
      {"describe", commands::describe},
      {"timeMatmul", commands::time_matmul},
      {"release", commands::release},
      {"loadModel", commands::load_model},
      {"copyModel", commands::copy_model},
      {"shareStages", commands::share_stages},
      {"growModel", commands::grow_model},
      {"readTensor", commands::read_tensor},
      {"joinTeam", commands::join_team},
      {"rankOf", commands::rank_of},
      {"gather", commands::gather},
      {"stopTeam", commands::stop_team},
      {"createStore", commands::create_store},
      {"measureStore", commands::measure_store},
      {"createCorpus", commands::create_corpus},
      {"extendCorpus", commands::extend_corpus},
      {"createCache", commands::create_cache},
      {"createOutputs", commands::create_outputs},
      {"keepLogits", commands::keep_logits},
      {"fetchLogits", commands::fetch_logits},
      {"completeOutputs", commands::complete_outputs},
      {"createScheme", commands::create_scheme},
      {"encode", commands::encode},
      {"decode", commands::decode},
      {"createCharts", commands::create_charts},
      {"buildCharts", commands::build_charts},
      {"constrainCharts", commands::constrain_charts},
      {"compareCharts", commands::compare_charts},
      {"createSoftLabels", commands::create_soft_labels},
      {"createClassLabels", commands::create_class_labels},
      {"countTaught", commands::count_taught},
      {"createMeanTeacher", commands::create_mean_teacher},
      {"consultPrototypes", commands::consult_prototypes},
      {"createTrainer", commands::create_trainer},
      {"student", commands::student},
      {"step", commands::step},
      {"drain", commands::drain},
      {"stateOf", commands::state_of},
      {"measureState", commands::measure_state},
      {"saveState", commands::save_state},
      {"loadState", commands::load_state},
      {"shareState", commands::share_state},
      {"inspectCrf", commands::inspect_crf},
      {"timeCrf", commands::time_crf},
      {"inspectMatmul", commands::inspect_matmul},
  };
  for (const auto& [name, command] : all) exports.Set(name, as_function(env, command));
  exports.Set("cancel", Napi::Function::New(env, cancel_call));
  exports.Set("abandon", Napi::Function::New(env, abandon_calls));
  exports.Set("leaveJob", Napi::Function::New(env, commands::leave_job));
  return exports;
}

}  // namespace

NODE_API_MODULE(acclimate, initialize)
