#include "model/batch.h"

#include <bit>
#include <cmath>

#include "core/failure.h"

namespace acclimate {
namespace {

// Columns that go to the device in one copy.
template <typename T>
class Upload {
 public:
  // Later, `into` views the column on the device.
  std::vector<T>& column(at::Tensor& into, int64_t size, T padding = 0) {
    return columns_.emplace_back(&into, std::vector<T>(size, padding)).second;
  }

  void send(const Backend& backend, at::Tensor& memory) const {
    std::vector<T> all;
    for (const auto& [into, values] : columns_) all.insert(all.end(), values.begin(), values.end());
    if (!memory.defined()) memory = backend.scratch({std::ssize(all)}, c10::CppTypeToScalarType<T>());
    backend.upload(std::as_bytes(std::span(all)), memory);
    int64_t first = 0;
    for (const auto& [into, values] : columns_)
      *into = memory.narrow(0, std::exchange(first, first + std::ssize(values)), std::ssize(values));
  }

 private:
  std::deque<std::pair<at::Tensor*, std::vector<T>>> columns_;
};

int32_t bits_of(double count) { return std::bit_cast<int32_t>(static_cast<float>(count)); }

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

Batch::Batch(const Weights& weights, const Corpus& corpus, std::span<const int32_t> sequences,
             std::optional<Precision> precision, std::optional<Noise> noise, BatchMemory* memory)
    : backend(weights.backend()),
      corpus(corpus),
      sequences(sequences),
      precision(precision.value_or(Precision::kFp32)),
      type(backend.activation_type(precision)),
      noise(noise),
      encoder_depth(weights.architecture->encoder_depth()) {
  const Architecture& a = *weights.architecture;
  BatchMemory own{shape_of(corpus, sequences)};
  require(own.shape.longest <= a.max_tokens, "sequences within the model's length");
  if (memory == nullptr) memory = &own;
  shape = memory->shape;
  shape.longest = std::min(shape.longest, a.max_tokens);
  const uint32_t step_key = noise ? fold(mix(noise->seed), noise->step) : 0;

  Upload<int64_t> integers;
  Upload<int32_t> words;
  auto& all_ids = integers.column(ids, shape.tokens);
  auto& places = integers.column(positions, shape.tokens, a.first_position);
  auto& of_token = integers.column(token_owners, shape.tokens);
  auto& rows = integers.column(unit_rows, shape.units);
  auto& of_unit = integers.column(unit_owners, shape.units);
  auto& token_keys = words.column(keys[static_cast<int>(Rows::kTokens)], shape.tokens);
  auto& unit_keys = words.column(keys[static_cast<int>(Rows::kUnits)], shape.units);
  auto& token_totals = words.column(token_counts, shape.tokens, bits_of(INFINITY));
  auto& unit_totals = words.column(unit_counts, shape.units, bits_of(INFINITY));
  auto& cut = words.column(cuts, shape.slots + 1);
  for (int64_t slot = 0; slot < std::ssize(sequences); ++slot) {
    const int32_t sequence = sequences[slot];
    const std::vector<int32_t> text = corpus.text(sequence);
    const int64_t tokens = corpus.tokens(sequence);
    const int64_t units = corpus.units(sequence);
    for (int64_t i = 0, at = token_offsets.back(); i < tokens; ++i, ++at) {
      require(text[i] >= 0 && text[i] < a.vocabulary, "token ids within the vocabulary");
      all_ids[at] = text[i];
      places[at] += i;
      of_token[at] = slot;
      token_keys[at] = static_cast<int32_t>(fold(fold(step_key, sequence), places[at]));
      token_totals[at] = bits_of(tokens);
    }
    for (int64_t i = 0, at = unit_offsets.back(); i < units; ++i, ++at) {
      rows[at] = token_offsets.back() + text[tokens + i];
      of_unit[at] = slot;
      unit_keys[at] = token_keys[rows[at]];
      unit_totals[at] = bits_of(units);
    }
    cut[slot] = (corpus.cut_before(sequence) ? crf::kCutBefore : 0) |
                (corpus.cut_after(sequence) ? crf::kCutAfter : 0);
    token_offsets.push_back(token_offsets.back() + tokens);
    unit_offsets.push_back(unit_offsets.back() + units);
  }
  // Padding adds zeros to its rows' gradients. Each has another row, so that they do not queue for one.
  for (int64_t at = unit_offsets.back(); at < shape.units; ++at) rows[at] = at;
  std::ranges::copy(token_offsets, words.column(token_starts, shape.slots + 1, token_offsets.back()).begin());
  std::ranges::copy(unit_offsets, words.column(unit_starts, shape.slots + 1, unit_offsets.back()).begin());

  if (!a.distance_rows.empty()) {
    const auto needed =
        std::span(a.distance_rows).subspan(a.max_tokens - shape.longest, 2 * shape.longest - 1);
    first_distance_row = needed.front();
    std::ranges::transform(needed, integers.column(distance_rows, std::ssize(needed)).begin(),
                           [&](int32_t row) { return row - needed.front(); });
    // No sequence has this number, and all sequences of a step share these masks, as in transformers.
    const uint32_t key = fold(step_key, ~0U);
    int32_t row = needed.front();
    for (int32_t& each :
         words.column(keys[static_cast<int>(Rows::kDistances)], needed.back() - needed.front() + 1))
      each = static_cast<int32_t>(fold(key, row++));
  }
  integers.send(backend, memory->integers);
  words.send(backend, memory->words);
  for (at::Tensor* counts : {&token_counts, &unit_counts}) *counts = counts->view(at::kFloat);
}

}  // namespace acclimate
