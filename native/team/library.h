#pragma once

#include <string>

#ifndef _WIN32
#include <dlfcn.h>
#endif

#include "core/failure.h"

namespace acclimate {

// A shared library that is found when it is first needed, and stays loaded. So the addon builds and runs
// without it, and need not be built again when a cluster's module provides it.
class Library {
 public:
  // Every failure is MPI_UNAVAILABLE, and ends with `remedy`.
  Library([[maybe_unused]] const char* name, const char* remedy) : remedy_(remedy) {
#ifdef _WIN32
    throw Failure("MPI_UNAVAILABLE", "Several ranks need Open MPI, which Windows lacks. Use one process.");
#else
    // Global, since Open MPI's plug-ins look for its symbols.
    handle_ = found(dlopen(name, RTLD_NOW | RTLD_GLOBAL));
#endif
  }

  template <typename Pointer>
  Pointer symbol([[maybe_unused]] const char* name) const {
#ifdef _WIN32
    return nullptr;
#else
    return reinterpret_cast<Pointer>(found(dlsym(handle_, name)));
#endif
  }

  // A function that returns a status, and takes exactly these types.
  template <typename... Arguments>
  int call(const char* name, Arguments... arguments) const {
    return symbol<int (*)(Arguments...)>(name)(arguments...);
  }

 private:
#ifndef _WIN32
  void* found(void* address) const {
    if (address == nullptr) throw Failure("MPI_UNAVAILABLE", std::string(dlerror()) + ". " + remedy_);
    return address;
  }
#endif

  const char* remedy_;
  void* handle_ = nullptr;
};

}  // namespace acclimate
