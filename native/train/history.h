#pragma once

#include <cstdint>
#include <vector>

namespace acclimate {

// What a trainer's steps have found. Mirrors History in src/engine/commands.ts, which explains each field.
struct History {
  std::vector<double> losses;
  double latest_loss = 0;
  int64_t most_tokens = 0;
  int64_t overflows = 0;
  int64_t captures = 0;
  int64_t replays = 0;

  void add(double loss) {
    losses.push_back(loss);
    latest_loss = loss;
  }
};

}  // namespace acclimate
