// The one thread that talks to MPI, so that sums travel while the compute thread goes on.
//
// Every exchange starts at a *gate*: a small all-reduce in which each rank says what it has come for, or that
// it has stopped. All ranks get the same answer. So an exchange is made by all or by none, a rank that fails
// leaves nobody waiting, and ranks that went different ways get an error instead of a hang.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <optional>

#include "team/mpi.h"

namespace acclimate {

class Courier {
 public:
  using Errand = std::function<void(const Mpi&)>;

  // Never destroyed. Its thread starts with the first errand, and MPI with it.
  static Courier& instance();

  // Runs in turn, once every rank has posted an errand of the same purpose. From a gate that finds a stop or
  // a difference until stop(), each is RANK_FAILED.
  std::shared_future<void> post(int64_t purpose, Errand errand);
  // Ends a stretch of errands, whether or not this rank made them all. The next ones start afresh.
  std::shared_future<void> stop();

  // For the end of the process, and blocks. In order, it waits for every rank. Otherwise it only leaves MPI
  // alone, and the launcher ends the job.
  void leave(bool in_order);

 private:
  std::shared_future<void> enqueue(std::function<void()> work);
  [[noreturn]] void serve();
  // Whether every rank has come for this purpose.
  bool pass_gate(int64_t purpose);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> queue_;
  bool started_ = false;
  std::atomic<bool> quitting_ = false;

  // Only its thread uses these.
  std::optional<Mpi> mpi_;
  std::array<int64_t, 2> gate_{};  // MPI may still hold it after the wait for it is given up
  bool stopped_ = false;
};

// Lets urgent work run meanwhile, and throws what the errand threw. If it is cancelled, the errand goes on.
void wait_for(const std::shared_future<void>& errand);

}  // namespace acclimate
