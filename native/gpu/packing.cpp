#include "gpu/packing.h"

#include "gpu/kernels/chain.h"
#include "gpu/kernels/pack.h"
#include "gpu/launch.h"
#include "gpu/resident.h"

namespace acclimate::gpu {
namespace {

int64_t power_of_two_from(int64_t least) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(least)); }

std::vector<int32_t> plan_of(const Batch& batch, uint32_t step_key) {
  const Corpus& corpus = batch.corpus;
  const size_t width = batch.plan.size(1);
  std::vector<int32_t> plan(kPlanRows * width);
  for (size_t slot = 0; slot < width; ++slot) {
    const auto set = [&](PlanRow row, int64_t value) {
      plan[row * width + slot] = static_cast<int32_t>(value);
    };
    set(kTokenStarts, batch.token_offsets[std::min(slot, batch.sequences.size())]);
    set(kUnitStarts, batch.unit_offsets[std::min(slot, batch.sequences.size())]);
    if (slot >= batch.sequences.size()) continue;
    const int32_t sequence = batch.sequences[slot];
    set(kCuts, (corpus.cut_before(sequence) ? kCutBefore : 0) | (corpus.cut_after(sequence) ? kCutAfter : 0));
    set(kSequenceKeys, ops::fold(step_key, sequence));
  }
  return plan;
}

at::Tensor text_of(const Architecture& architecture, const Batch& batch) {
  const Corpus& corpus = batch.corpus;
  if (!corpus.on_device) corpus.on_device = std::make_shared<Resident>();
  const auto write = [&](int32_t sequence, std::vector<int32_t>& values) {
    const std::vector<int32_t> own = text_for(architecture, corpus, sequence);
    values.insert(values.end(), own.begin(), own.end());
  };
  at::Tensor text = scratch(batch.plan.device(), {batch.tokens() + batch.units()}, at::kInt);
  corpus.on_device->gather(batch.sequences, write, text);
  return text;
}

}  // namespace

Shape shape_of(const Corpus& corpus, std::span<const int32_t> sequences) {
  Shape shape{.slots = std::ssize(sequences)};
  for (const int32_t sequence : sequences) {
    shape.tokens += corpus.tokens(sequence);
    shape.units += corpus.units(sequence);
    shape.longest = std::max(shape.longest, corpus.tokens(sequence));
  }
  return shape;
}

Shape bucket_of(const Shape& shape) {
  // Four sizes to each doubling, all of them multiples of the products' tiles.
  const int64_t stride = std::max<int64_t>(power_of_two_from(shape.tokens) / 8, 64);
  const int64_t tokens = blocks_for(shape.tokens, stride) * stride;
  return {.tokens = tokens,
          .units = 2 * shape.units > shape.tokens ? tokens : std::min(tokens, power_of_two_from(shape.units)),
          .slots = power_of_two_from(shape.slots),
          .longest = std::max<int64_t>(power_of_two_from(shape.longest), 128)};
}

Columns make_columns(at::Device device, const Shape& shape) {
  return {.ids = scratch(device, {shape.tokens}, at::kLong),
          .positions = scratch(device, {shape.tokens}, at::kLong),
          .unit_rows = scratch(device, {shape.units}, at::kLong),
          .unit_owners = scratch(device, {shape.units}, at::kLong),
          .token_keys = scratch(device, {shape.tokens}, at::kInt),
          .unit_keys = scratch(device, {shape.units}, at::kInt),
          .unit_shares = scratch(device, {shape.units}),
          .plan = scratch(device, {kPlanRows, shape.slots + 1}, at::kInt),
          .longest = shape.longest};
}

void pack(const Architecture& architecture, const Batch& batch, uint32_t step_key) {
  const std::vector<int32_t> plan = plan_of(batch, step_key);
  upload(std::as_bytes(std::span(plan)), batch.plan);
  const at::Tensor text = text_of(architecture, batch);
  launch(text.device(), batch.plan.size(1),
         Pack{.plan = pointer<int32_t>(batch.plan),
              .text = pointer<int32_t>(text),
              .slots = static_cast<int>(batch.plan.size(1) - 1),
              .tokens = static_cast<int>(batch.tokens()),
              .units = static_cast<int>(batch.units()),
              .first_position = static_cast<int>(architecture.first_position),
              .ids = pointer<int64_t>(batch.ids),
              .positions = pointer<int64_t>(batch.positions),
              .token_keys = pointer<uint32_t>(batch.token_keys),
              .unit_rows = pointer<int64_t>(batch.unit_rows),
              .unit_owners = pointer<int64_t>(batch.unit_owners),
              .unit_keys = pointer<uint32_t>(batch.unit_keys),
              .unit_shares = pointer<float>(batch.unit_shares)});
}

at::Tensor token_starts(const Columns& columns) { return columns.plan.select(0, kTokenStarts); }
at::Tensor unit_starts(const Columns& columns) { return columns.plan.select(0, kUnitStarts); }
at::Tensor cuts(const Columns& columns) { return columns.plan.select(0, kCuts); }

void within_memory(int64_t& most_tokens, const Corpus& corpus, std::span<const int32_t> sequences,
                   const std::function<void()>& work, const std::function<void()>& shed) {
  const Shape shape = shape_of(corpus, sequences);
  within_memory(most_tokens, shape.tokens, shape.longest, work, shed);
}

}  // namespace acclimate::gpu
