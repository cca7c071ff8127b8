#pragma once

#include <stdexcept>
#include <string>

namespace acclimate {

// An error that reaches JavaScript under one of the codes of src/errors.ts.
class Failure : public std::runtime_error {
 public:
  Failure(const char* code, const std::string& message) : std::runtime_error(message), code_(code) {}
  const char* code() const { return code_; }

 private:
  const char* code_;
};

// For what the TypeScript layer guarantees. A broken guarantee is an error, never a crash.
inline void require(bool condition, const char* what) {
  if (!condition) throw Failure("ENGINE_FAILED", std::string("The engine expected ") + what + ".");
}

}  // namespace acclimate
