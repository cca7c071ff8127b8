#include "binding/architecture.h"

#include <map>

#include "model/block.h"

namespace acclimate {
namespace {

int index_in(const Architecture& a, const Fields& given, const char* field) {
  return given.has(field) ? a.by_name.at(given.text(field)) : kAbsent;
}

Block read_block(const Architecture& a, const Fields& given) {
  using enum Activation;
  static const std::map<std::string, Activation> kActivations = {
      {"gelu", kGelu}, {"gelu-tanh", kGeluTanh}, {"relu", kRelu}, {"tanh", kTanh}};
  static const std::map<std::string, Rows> kRows = {
      {"tokens", Rows::kTokens}, {"units", Rows::kUnits}, {"distances", Rows::kDistances}};
  return {.kind = &block_kinds().at(given.text("kind")),
          .inputs = given.list(
              "inputs", [](const Napi::Value& value) { return value.As<Napi::Number>().Int32Value(); }),
          .rows = kRows.at(given.text("rows")),
          .weight = index_in(a, given, "weight"),
          .bias = index_in(a, given, "bias"),
          .shift = index_in(a, given, "shift"),
          .activation = given.has("activation") ? kActivations.at(given.text("activation")) : kGelu,
          .rate = static_cast<float>(given.number("rate", 0)),
          .site = static_cast<uint32_t>(given.small("site")),
          .number = given.number("epsilon", given.number("base", given.number("scale", 0))),
          .heads = given.small("heads"),
          .reach = given.small("reach", -1)};
}

}  // namespace

std::shared_ptr<const Architecture> read_architecture(const Fields& given) {
  auto a = std::make_shared<Architecture>();
  a->parameters = given.list("parameters", [&](const Napi::Value& value) {
    const Fields own(value);
    a->by_name.emplace(own.text("name"), static_cast<int>(a->by_name.size()));
    return Parameter{own.text("name"), own.integers("shape"), own.small("stage"), index_in(*a, own, "whole"),
                     own.small("firstRow")};
  });
  a->stages = given.list("stages", [&](const Napi::Value& stage) {
    return Fields(stage).list("blocks",
                              [&](const Napi::Value& block) { return read_block(*a, Fields(block)); });
  });
  a->vocabulary = given.integer("vocabulary");
  a->max_tokens = given.integer("maxTokens");
  a->first_position = given.integer("firstPosition");
  a->hidden = given.integer("hidden");
  a->labels = given.integer("labels");
  a->independent = given.flag("independent");
  if (given.has("distanceRows")) a->distance_rows = given.array<int32_t>("distanceRows");
  require(a->stages.size() > 2 &&
              (a->distance_rows.empty() || std::ssize(a->distance_rows) == 2 * a->max_tokens - 1),
          "layers, and a row for every distance");
  return a;
}

}  // namespace acclimate
