#pragma once

#include <functional>
#include <memory>

namespace acclimate {

// Graphs that share one pool of memory, and so keep nothing in it from one run to the next.
//
// A replay repeats the device's work on the same addresses, with the same sizes and scalars, and none of the
// host's. So what differs between runs must be in tensors that outlive the graph. The work may neither read a
// value back nor upload one, and must have run once outside a graph, to make whatever is made on first use.
class Graphs {
 public:
  virtual ~Graphs() = default;

  // Runs the work once, as a graph, and gives that graph's number. If it throws, these graphs are unusable.
  virtual size_t capture(const std::function<void()>& work) = 0;
  virtual void replay(size_t graph) = 0;
};

}  // namespace acclimate
