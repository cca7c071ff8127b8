#include "infer/outputs.h"

#include <ATen/ops/zeros.h>

#include <numeric>

#include "core/interrupt.h"

namespace acclimate {
namespace {

std::span<float> rows_of(const Logits& logits, size_t index) {
  const int64_t labels = logits.values.size(1);
  auto* values = logits.values.data_ptr<float>();
  return {values + logits.offsets[index] * labels, values + logits.offsets[index + 1] * labels};
}

}  // namespace

void Outputs::keep(const Logits& logits) {
  require(logits.corpus == corpus_ && logits.values.size(1) == labels(),
          "logits of the same corpus and labels");
  for (size_t i = 0; i < logits.sequences.size(); ++i) records_.put(logits.sequences[i], rows_of(logits, i));
}

std::pair<Logits, size_t> Outputs::read(std::vector<int32_t> sequences) const {
  corpus_->check(sequences);
  std::vector<int64_t> offsets = {0};
  for (const int32_t sequence : sequences) offsets.push_back(offsets.back() + corpus_->units(sequence));
  const at::Tensor values = at::zeros({offsets.back(), labels()}, at::kFloat);
  Logits logits{corpus_, std::move(sequences), std::move(offsets), values};
  size_t found = 0;
  for (size_t i = 0; i < logits.sequences.size(); ++i) {
    found += records_.read(logits.sequences[i], rows_of(logits, i)) ? 1 : 0;
  }
  return {std::move(logits), found};
}

Logits Outputs::fetch(std::span<const int32_t> sequences) const {
  auto [logits, found] = read({sequences.begin(), sequences.end()});
  require(found == sequences.size(), "logits for every sequence");
  return std::move(logits);
}

Logits Outputs::block(size_t index) const {
  const std::vector<int32_t>& starts = corpus_->block_starts();
  std::vector<int32_t> sequences(starts[index + 1] - starts[index]);
  std::iota(sequences.begin(), sequences.end(), starts[index]);
  return read(std::move(sequences)).first;
}

void Outputs::set_block(size_t index, const at::Tensor& values) {
  Logits logits = block(index);
  logits.values = values;
  keep(logits);
  whole_ = true;
}

void Outputs::complete(const Team& team) {
  if (whole_) return;
  for (size_t index = 0; index < blocks(); ++index) {
    allow_interrupt();
    // Each row is zeros on all ranks but one, so the sum is exact.
    const Logits logits = block(index);
    team.sum(logits.values);
    keep(logits);
  }
  whole_ = true;
}

}  // namespace acclimate
