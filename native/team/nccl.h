// Sums over a team's GPUs. They run on a stream of their own, beside the work on the device's current one.
#pragma once

#include "team/team.h"

namespace acclimate {

class Nccl {
 public:
  // All ranks must call it. MPI carries NCCL's address to them.
  static std::shared_ptr<Nccl> connect(const Team& team, at::Device device);
  virtual ~Nccl() = default;

  // Notes how far the current stream has come. Inside a graph, every replay notes it again.
  virtual void mark(size_t number) = 0;
  // Sets the floats to their sum over the ranks, once the device has reached that mark.
  virtual void sum_after(size_t mark, const at::Tensor& values) = 0;
  // Makes the current stream wait for the sums. The host waits for nothing.
  virtual void join() = 0;
};

}  // namespace acclimate
