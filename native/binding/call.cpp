#include "binding/call.h"

#include <c10/util/Exception.h>

#include <string_view>
#include <unordered_map>

#include "binding/compute_thread.h"
#include "binding/values.h"
#include "core/failure.h"
#include "core/interrupt.h"

namespace acclimate {
namespace {

// One for each JavaScript thread that loads the addon.
struct Caller {
  Napi::ThreadSafeFunction replies;
  std::unordered_map<int64_t, Napi::Promise::Deferred> pending;
};

Reply failure(const char* code, std::string message) {
  return [code, message = std::move(message)](Napi::Env env) -> Napi::Value {
    Napi::Error error = Napi::Error::New(env, message);
    error.Set("code", code);
    throw error;
  };
}

Reply out_of_memory() {
  return failure("OUT_OF_MEMORY",
                 "The engine ran out of memory. Lower microBatchTokens, memory or cacheMegabytes.");
}

Reply attempt(const Work& work) {
  try {
    allow_interrupt();
    return work();
  } catch (const Failure& error) {
    return failure(error.code(), error.what());
  } catch (const c10::Error& error) {
    const std::string_view message = error.what_without_backtrace();
    if (is_out_of_device_memory(error) || message.find("can't allocate memory") != std::string_view::npos) {
      return out_of_memory();
    }
    return failure("ENGINE_FAILED", std::string(message));
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::exception& error) {
    return failure("ENGINE_FAILED", error.what());
  }
}

void settle(Napi::Env env, int64_t ticket, const Reply& reply) {
  Caller& caller = *env.GetInstanceData<Caller>();
  const Napi::Promise::Deferred deferred = caller.pending.extract(ticket).mapped();
  if (caller.pending.empty()) caller.replies.Unref(env);
  try {
    deferred.Resolve(reply(env));
  } catch (const Napi::Error& error) {
    deferred.Reject(error.Value());
  }
}

BackendChoice read_choice(const Fields& options) {
  if (!options.has("emulate")) return {options.flag("plain"), std::nullopt};
  const Fields given = options.object("emulate");
  Emulation emulation{.backwards = given.flag("backwards"), .eager = given.flag("eager")};
  emulation.capability = given.small("capability", emulation.capability);
  if (given.has("memory")) emulation.memory = given.integer("memory");
  if (given.has("largestBuffer")) emulation.largest_buffer = given.integer("largestBuffer");
  return {false, emulation};
}

Napi::Value submit(Napi::Env env, Work work, const Napi::Object& options) {
  Caller& caller = *env.GetInstanceData<Caller>();
  const int64_t ticket = options.Get("ticket").As<Napi::Number>().Int64Value();
  require(!caller.pending.contains(ticket), "a new ticket");
  auto job = std::make_unique<Job>();
  job->owner = &caller;
  job->ticket = ticket;
  job->settings = {.threads = options.Get("threads").ToNumber().Int32Value(),
                   .urgent = options.Get("urgent").ToBoolean(),
                   .backend = read_choice(Fields(options))};
  job->run = [work = std::move(work), replies = caller.replies, ticket] {
    replies.NonBlockingCall([ticket, reply = attempt(work)](Napi::Env env, Napi::Function) {
      try {
        settle(env, ticket, reply);
      } catch (const Napi::Error&) {  // NOLINT(bugprone-empty-catch): a terminating worker has nobody to tell
      }
    });
  };
  compute_thread::submit(std::move(job));
  // Only pending calls keep the process alive.
  caller.replies.Ref(env);
  return caller.pending.emplace(ticket, Napi::Promise::Deferred::New(env)).first->second.Promise();
}

}  // namespace

void start_calls(Napi::Env env) {
  auto* caller = new Caller();
  env.SetInstanceData(caller);
  caller->replies = Napi::ThreadSafeFunction::New(env, Napi::Function(), "acclimate", 0, 1);
  caller->replies.Unref(env);
  // Hooks run in reverse order, so this one runs while `replies` still exists.
  env.AddCleanupHook([caller] { compute_thread::abandon(caller); });
}

Napi::Function as_function(Napi::Env env, const ReadCall& command) {
  return Napi::Function::New(env, [command](const Napi::CallbackInfo& info) {
    return submit(info.Env(), command(info[0]), info[1].As<Napi::Object>());
  });
}

void cancel_call(const Napi::CallbackInfo& info) {
  compute_thread::cancel(info.Env().GetInstanceData<Caller>(), info[0].As<Napi::Number>().Int64Value());
}

void abandon_calls(const Napi::CallbackInfo& info) {
  compute_thread::abandon(info.Env().GetInstanceData<Caller>());
}

}  // namespace acclimate
