#include "team/courier.h"

#include <algorithm>
#include <thread>

#include "core/interrupt.h"

namespace acclimate {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// No errand has this purpose.
constexpr int64_t kStop = -1;

Failure left() { return {"RANK_FAILED", "This process has left its MPI job, and cannot join it again."}; }

}  // namespace

Courier& Courier::instance() {
  static auto* const courier = new Courier();
  return *courier;
}

std::shared_future<void> Courier::enqueue(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  if (!started_) std::thread([this] { serve(); }).detach();
  started_ = true;
  changed_.notify_one();
  return queue_.emplace_back(std::move(work)).get_future();
}

void Courier::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !queue_.empty(); });
    std::packaged_task<void()> task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    task();
  }
}

bool Courier::pass_gate(int64_t purpose) {
  if (quitting_) throw left();
  if (!mpi_) mpi_.emplace();
  const Clock::time_point start = Clock::now();
  gate_ = {purpose, -purpose};
  // Naps that grow with the wait delay it by a small share, and leave the core to the compute thread.
  mpi_->maximum(gate_, [&] {
    if (quitting_) throw left();
    std::this_thread::sleep_for(std::min<Clock::duration>((Clock::now() - start) / 16, 1ms));
  });
  return gate_[0] == -gate_[1];
}

std::shared_future<void> Courier::post(int64_t purpose, Errand errand) {
  return enqueue([this, purpose, errand = std::move(errand)] {
    stopped_ = stopped_ || !pass_gate(purpose);
    if (stopped_) {
      throw Failure("RANK_FAILED",
                    "The ranks went different ways. Give each the same call, data and release of acclimate.");
    }
    // If it throws, so do the errands behind it.
    stopped_ = true;
    errand(*mpi_);
    stopped_ = false;
  });
}

std::shared_future<void> Courier::stop() {
  return enqueue([this] {
    if (!stopped_) pass_gate(kStop);
    stopped_ = false;
  });
}

void Courier::leave(bool in_order) {
  if (!in_order) quitting_ = true;
  const std::shared_future<void> gone = enqueue([this] {
    if (!mpi_ || quitting_) return;
    if (pass_gate(kStop)) mpi_->finalize();
    quitting_ = true;
  });
  if (in_order) {
    gone.wait();
  } else {
    gone.wait_for(1s);
  }
}

void wait_for(const std::shared_future<void>& errand) {
  while (errand.wait_for(2ms) != std::future_status::ready) allow_interrupt();
  errand.get();
}

}  // namespace acclimate
