// The one thread on which the process computes. A second would bring a second OpenMP pool, and two pools on
// the same cores halve each other.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "backend/machine.h"

namespace acclimate {

struct JobSettings {
  int threads = 0;      // 0: libtorch's default
  bool urgent = false;  // goes first, and may run between the layers of a job that is not
  BackendChoice backend;
};

struct Job {
  const void* owner = nullptr;  // the JavaScript thread that asked
  int64_t ticket = 0;
  JobSettings settings;
  // Must not throw. Its allow_interrupt() throws ABORTED once the job is cancelled.
  std::function<void()> run;
  std::atomic<bool> cancelled = false;
};

namespace compute_thread {

void submit(std::unique_ptr<Job> job);
// The job still runs, at once, so that it can report that it was stopped.
void cancel(const void* owner, int64_t ticket);
// Drops the owner's waiting jobs, cancels its running ones and waits for them to end.
void abandon(const void* owner);

}  // namespace compute_thread
}  // namespace acclimate
