// The few calls of Open MPI that a team needs, on MPI_COMM_WORLD. Versions 3 to 5 share this binary
// interface. All must come from one thread, and a failure is RANK_FAILED.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "team/library.h"

namespace acclimate {

class Mpi {
 public:
  Mpi();
  void finalize() const;

  int rank() const { return rank_; }
  int size() const { return size_; }

  // In place, and the same on every rank.
  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;
  // In place. It calls idle() until every rank has come, where the others would spin.
  void maximum(std::span<int64_t> values, const std::function<void()>& idle) const;
  // Each rank's bytes.
  std::vector<std::string> gather(const std::string& own) const;

 private:
  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const;
  template <typename T>
  void sum_as(const char* type, std::span<T> values) const;
  // Open MPI's handles, such as MPI_FLOAT, are the addresses of its globals.
  void* handle(const char* name) const { return library_.symbol<void*>(name); }

  Library library_;
  void* world_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace acclimate
