#pragma once

#include <functional>

namespace acclimate {

// Set by whoever runs the engine on this thread.
inline thread_local std::function<void()> interrupt_handler;

// Long work calls this between layers, outside parallel regions. It throws if the work was cancelled, and
// may run more urgent work before it returns.
inline void allow_interrupt() {
  if (interrupt_handler) interrupt_handler();
}

}  // namespace acclimate
