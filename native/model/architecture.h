// Mirrors src/families/blocks.ts, which explains each field. The engine knows no family: only its list of
// blocks.
//
// A model is a run of stages: the embeddings, each layer, then the head. A *depth* counts the stages run.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "backend/activation.h"

namespace acclimate {

constexpr int kAbsent = -1;

struct Parameter {
  std::string name;
  std::vector<int64_t> shape;
  int stage = 0;
  // For one that is only some rows of an earlier one, as the queries' weight is of that for all three.
  int whole = kAbsent;
  int64_t first_row = 0;

  bool is_matrix() const { return shape.size() > 1; }
  bool is_crf() const { return name.starts_with("crf."); }
  // Whether its first axis is the labels. Every axis of the CRF's is.
  bool is_by_label() const { return is_crf() || name.starts_with("head.output."); }
};

// What a matrix has a row for.
enum class Rows : uint8_t { kTokens, kUnits, kDistances };

struct BlockKind;

struct Block {
  const BlockKind* kind = nullptr;
  std::vector<int> inputs;  // 0 is the stage's input, and n the output of its nth block
  Rows rows = Rows::kTokens;
  int weight = kAbsent;  // indices of parameters
  int bias = kAbsent;
  int shift = kAbsent;
  Activation activation = Activation::kGelu;
  float rate = 0;
  uint32_t site = 0;
  double number = 0;
  int64_t heads = 0;
  int64_t reach = 0;
};

struct Architecture {
  std::vector<Parameter> parameters;
  std::unordered_map<std::string, int> by_name;
  std::vector<std::vector<Block>> stages;
  int64_t vocabulary = 0;
  int64_t max_tokens = 0;
  int64_t first_position = 0;
  int64_t hidden = 0;
  int64_t labels = 0;
  bool independent = false;
  std::vector<int32_t> distance_rows;

  // The depth at which the head reads.
  int encoder_depth() const { return static_cast<int>(stages.size()) - 1; }
};

}  // namespace acclimate
