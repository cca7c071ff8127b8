// A command reads its arguments on the caller's thread, and returns the work that is then done on the compute
// thread. src/engine/commands.ts gives each one's arguments and result.
#pragma once

#include <map>

#include "binding/values.h"

namespace acclimate {

std::map<std::string, ReadCall>& commands();

// Enters a command. Its work returns nothing, or whatever reply() takes.
struct Command {
  template <typename Read>
  Command(const char* name, Read read) {
    commands()[name] = [read](const Napi::Value& arguments) -> Work {
      return [work = read(Fields(arguments))]() mutable -> Reply {
        if constexpr (std::is_void_v<decltype(work())>) {
          work();
          return [](Napi::Env env) { return env.Undefined(); };
        } else {
          return reply(work());
        }
      };
    };
  }
};

}  // namespace acclimate
