#include "model/corpus.h"

#include <algorithm>
#include <string_view>

#include "core/failure.h"

namespace acclimate {
namespace {

void check_columns(const SequenceColumns& columns) {
  const size_t count = columns.continues.size();
  require(columns.token_counts.size() == count && columns.unit_counts.size() == count,
          "columns of one length");
  size_t tokens = 0;
  size_t units = 0;
  for (size_t i = 0; i < count; ++i) {
    require(columns.token_counts[i] > 0 && columns.unit_counts[i] > 0, "tokens and units in every sequence");
    tokens += columns.token_counts[i];
    require(units + columns.unit_counts[i] <= columns.unit_rows.size(), "a row for every unit");
    for (int32_t unit = 0, previous = -1; unit < columns.unit_counts[i]; ++unit) {
      const int32_t row = columns.unit_rows[units++];
      require(row > previous && row < columns.token_counts[i], "units in order, inside their sequence");
      previous = row;
    }
  }
  require(tokens == columns.tokens.size() && units == columns.unit_rows.size(), "counts that add up");
}

size_t hash_of(std::span<const int32_t> values) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

}  // namespace

void Corpus::append(const SequenceColumns& columns) {
  check_columns(columns);
  tokens_.insert(tokens_.end(), columns.tokens.begin(), columns.tokens.end());
  unit_rows_.insert(unit_rows_.end(), columns.unit_rows.begin(), columns.unit_rows.end());
  for (size_t i = 0; i < columns.continues.size(); ++i) {
    token_offsets_.push_back(token_offsets_.back() + columns.token_counts[i]);
    unit_offsets_.push_back(unit_offsets_.back() + columns.unit_counts[i]);
    first_copies_.push_back(find_first_copy(size()));
    continues_.push_back(columns.continues[i]);
  }
}

int32_t Corpus::find_first_copy(int32_t sequence) {
  const size_t hash = hash_of(tokens(sequence)) * 31 + hash_of(unit_rows(sequence));
  const int32_t earlier = by_hash_.try_emplace(hash, sequence).first->second;
  const bool same = std::ranges::equal(tokens(earlier), tokens(sequence)) &&
                    std::ranges::equal(unit_rows(earlier), unit_rows(sequence));
  return same ? earlier : sequence;
}

void Corpus::check(std::span<const int32_t> sequences) const {
  for (const int32_t sequence : sequences)
    require(sequence >= 0 && sequence < size(), "sequences of the corpus");
}

std::vector<std::span<const int32_t>> Corpus::split(std::span<const int32_t> sequences,
                                                    int64_t most_tokens) const {
  require(most_tokens > 0, "a positive token cap");
  const auto length = [&](size_t index) { return static_cast<int64_t>(tokens(sequences[index]).size()); };
  int64_t left = 0;
  for (size_t index = 0; index < sequences.size(); ++index) left += length(index);
  std::vector<std::span<const int32_t>> runs;
  for (size_t begin = 0, end = 0; begin < sequences.size(); begin = end) {
    const int64_t fair_share = left / ((left + most_tokens - 1) / most_tokens);
    int64_t taken = length(end++);
    while (end < sequences.size() && taken < fair_share && taken + length(end) <= most_tokens) {
      taken += length(end++);
    }
    left -= taken;
    runs.push_back(sequences.subspan(begin, end - begin));
  }
  return runs;
}

}  // namespace acclimate
