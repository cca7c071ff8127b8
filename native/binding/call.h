// A call from JavaScript: its arguments are copied, its work runs on the compute thread, and its promise is
// settled back on the caller's.
#pragma once

#include <napi.h>

#include <functional>

namespace acclimate {

// Turns a result into a JavaScript value, on the caller's thread.
using Reply = std::function<Napi::Value(Napi::Env)>;
// Runs on the compute thread, and so holds no JavaScript value.
using Work = std::function<Reply()>;
// Reads a call's arguments, on the caller's thread.
using ReadCall = std::function<Work(const Napi::Value& arguments)>;

void start_calls(Napi::Env env);

// As a JavaScript function: (arguments, { ticket, threads, urgent, plain, emulate }) => Promise.
Napi::Function as_function(Napi::Env env, const ReadCall& command);

void cancel_call(const Napi::CallbackInfo& info);
void abandon_calls(const Napi::CallbackInfo& info);

}  // namespace acclimate
