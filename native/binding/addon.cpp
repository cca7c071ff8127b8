#include "binding/command.h"
#include "team/courier.h"

std::map<std::string, acclimate::ReadCall>& acclimate::commands() {
  static std::map<std::string, ReadCall> all;
  return all;
}

namespace {

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  using namespace acclimate;
  start_calls(env);
  for (const auto& [name, command] : commands()) exports.Set(name, as_function(env, command));
  exports.Set("cancel", Napi::Function::New(env, cancel_call));
  exports.Set("abandon", Napi::Function::New(env, abandon_calls));
  exports.Set("leaveJob", Napi::Function::New(env, [](const Napi::CallbackInfo& info) {
                Courier::instance().leave(info[0].ToBoolean());
              }));
  return exports;
}

}  // namespace

NODE_API_MODULE(acclimate, initialize)
