#pragma once

#include <ATen/core/Tensor.h>

#include <cstring>
#include <future>
#include <memory>
#include <string>
#include <vector>

namespace acclimate {

class Nccl;

// The ranks of an MPI job, during one call that all of them make. Each must ask for the same exchanges in the
// same order. A default team is this process alone, and its exchanges change nothing.
class Team {
 public:
  // Starts MPI the first time, and waits for every rank.
  static std::shared_ptr<Team> join();
  // As Courier::stop().
  void stop() const;

  int rank() const { return rank_; }
  int size() const { return size_; }

  // Sets contiguous floats or doubles on the host to their sum over the ranks.
  void sum(const at::Tensor& values) const;
  // The same without waiting, for a team of several. Sums end in order.
  std::shared_future<void> start_sum(const at::Tensor& values) const;
  // Each rank's bytes.
  std::vector<std::string> gather(std::string own) const;

  template <typename T>
  std::vector<T> concatenate(const std::vector<T>& own) const {
    std::vector<T> all;
    for (const std::string& part :
         gather({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(T)})) {
      const size_t before = all.size();
      all.resize(before + part.size() / sizeof(T));
      if (!part.empty()) std::memcpy(&all[before], part.data(), part.size());
    }
    return all;
  }

  // Made by the first trainer on a GPU, since that takes seconds.
  mutable std::shared_ptr<Nccl> nccl;

 private:
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace acclimate
