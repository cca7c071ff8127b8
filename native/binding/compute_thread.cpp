#include "binding/compute_thread.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "core/failure.h"
#include "core/interrupt.h"

namespace acclimate::compute_thread {
namespace {

class Queue {
 public:
  // Never destroyed: at exit the thread is idle, and ending it then would run its destructors after
  // libtorch's.
  static Queue& instance() {
    static auto* const queue = new Queue();
    return *queue;
  }

  void submit(std::unique_ptr<Job> job) {
    const std::scoped_lock lock(mutex_);
    if (!started_) std::thread([this] { serve(); }).detach();
    started_ = true;
    waiting_.push_back(std::move(job));
    changed_.notify_all();
  }

  void cancel(const void* owner, int64_t ticket) {
    const std::scoped_lock lock(mutex_);
    for (const Jobs* jobs : {&waiting_, &running_}) {
      for (const auto& job : *jobs) {
        if (job->owner == owner && job->ticket == ticket) job->cancelled = true;
      }
    }
  }

  void abandon(const void* owner) {
    const auto owned = [owner](const std::unique_ptr<Job>& job) { return job->owner == owner; };
    std::unique_lock lock(mutex_);
    waiting_.remove_if(owned);
    for (const auto& job : running_) {
      if (owned(job)) job->cancelled = true;
    }
    changed_.wait(lock, [&] { return std::ranges::none_of(running_, owned); });
  }

 private:
  using Jobs = std::list<std::unique_ptr<Job>>;

  [[noreturn]] void serve() {
    // Before OpenMP starts its threads, which inherit the setting.
    at::Context::setFlushDenormal(true);
    at::init_num_threads();
    default_threads_ = at::get_num_threads();
    const c10::InferenceMode no_autograd;
    interrupt_handler = [this] { interrupt(); };
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return !waiting_.empty(); });
      const auto urgent = first_urgent();
      run(urgent != waiting_.end() ? urgent : waiting_.begin(), lock);
    }
  }

  Jobs::iterator first_urgent() {
    return std::ranges::find_if(waiting_,
                                [](const auto& job) { return job->settings.urgent || job->cancelled; });
  }

  void run(Jobs::iterator position, std::unique_lock<std::mutex>& lock) {
    Job& job = **position;
    running_.splice(running_.end(), waiting_, position);
    lock.unlock();
    job.run();
    job.run = nullptr;  // frees what the job held, outside the lock
    lock.lock();
    running_.pop_back();
    changed_.notify_all();
  }

  // Also the first thing that a job does, which is how its settings take effect.
  void interrupt() {
    std::unique_lock lock(mutex_);
    const Job& current = *running_.back();
    while (!current.cancelled && !current.settings.urgent && first_urgent() != waiting_.end()) {
      run(first_urgent(), lock);
    }
    lock.unlock();
    if (current.cancelled) throw Failure("ABORTED", "Stopped on request.");
    const int threads = current.settings.threads > 0 ? current.settings.threads : default_threads_;
    if (threads != at::get_num_threads()) at::set_num_threads(threads);
    backend_choice = current.settings.backend;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Jobs waiting_;
  Jobs running_;  // a job, and perhaps an urgent one inside it
  bool started_ = false;
  int default_threads_ = 1;
};

}  // namespace

void submit(std::unique_ptr<Job> job) { Queue::instance().submit(std::move(job)); }
void cancel(const void* owner, int64_t ticket) { Queue::instance().cancel(owner, ticket); }
void abandon(const void* owner) { Queue::instance().abandon(owner); }

}  // namespace acclimate::compute_thread
