#pragma once

#include <cstdint>
#include <optional>

#include "ops/activation.h"

namespace acclimate {

// Mirrors Architecture in src/checkpoint/types.ts, which explains each field.
//
// A model is a run of stages: the embeddings, each layer, then the head. A *depth* counts the stages run.
struct Architecture {
  int64_t vocabulary = 0;
  int64_t positions = 0;
  int64_t first_position = 0;
  int64_t token_types = 0;
  int64_t hidden = 0;
  int64_t intermediate = 0;
  int layers = 0;
  int64_t heads = 0;
  int64_t labels = 0;
  ops::Activation activation = ops::Activation::kGelu;
  double norm_epsilon = 0;
  std::optional<ops::Activation> pooling;

  struct {
    float embeddings = 0;
    float attention = 0;
    float attention_output = 0;
    float feed_forward = 0;
    float pooling = 0;
    float head = 0;
  } dropout;

  // The depth at which the head reads.
  int encoder_depth() const { return layers + 1; }
};

}  // namespace acclimate
