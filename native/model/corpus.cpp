#include "model/corpus.h"

#include <algorithm>
#include <string_view>

#include "core/failure.h"

namespace acclimate {
namespace {

constexpr size_t kMostRemembered = 1 << 17;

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
  if (std::ssize(columns.continues) >= std::numeric_limits<int32_t>::max() - size()) {
    throw Failure("LIMIT_EXCEEDED", "A corpus holds at most 2^31 sentences. Sample it with sampleTokens.");
  }
  auto token = columns.tokens.begin();
  auto row = columns.unit_rows.begin();
  std::vector<int32_t> own;
  for (size_t i = 0; i < columns.continues.size(); ++i) {
    const int32_t tokens = columns.token_counts[i];
    const int32_t units = columns.unit_counts[i];
    own.assign(token, token + tokens);
    own.insert(own.end(), row, row + units);
    token += tokens;
    row += units;
    texts_.write(place_of(size()), std::as_bytes(std::span(own)));
    first_copies_.push_back(find_first_copy(own, tokens));
    token_offsets_.push_back(token_offsets_.back() + tokens);
    unit_offsets_.push_back(unit_offsets_.back() + units);
    continues_.push_back(columns.continues[i]);
  }
  block_starts_.push_back(size());
}

int32_t Corpus::find_first_copy(std::span<const int32_t> own, int32_t own_tokens) {
  // Forgetting costs little: boilerplate soon comes again.
  if (by_hash_.size() == kMostRemembered) by_hash_.clear();
  const int32_t earlier = by_hash_.try_emplace(hash_of(own), size()).first->second;
  const bool same =
      earlier < size() && tokens(earlier) == own_tokens && std::ranges::equal(text(earlier), own);
  return same ? earlier : size();
}

std::vector<int32_t> Corpus::text(int32_t sequence) const {
  std::vector<int32_t> values(tokens(sequence) + units(sequence));
  texts_.read(place_of(sequence), std::as_writable_bytes(std::span(values)));
  return values;
}

void Corpus::check(std::span<const int32_t> sequences) const {
  for (const int32_t sequence : sequences)
    require(sequence >= 0 && sequence < size(), "sequences of the corpus");
}

std::vector<std::span<const int32_t>> Corpus::split(std::span<const int32_t> sequences,
                                                    int64_t most_tokens) const {
  // A GPU pads their number to a power of two, and libtorch's attention puts it in a grid axis of 65,535.
  constexpr size_t kMostSequences = 1 << 15;
  require(most_tokens > 0, "a positive token cap");
  const auto length = [&](size_t index) { return tokens(sequences[index]); };
  int64_t left = 0;
  for (size_t index = 0; index < sequences.size(); ++index) left += length(index);
  std::vector<std::span<const int32_t>> runs;
  for (size_t begin = 0, end = 0; begin < sequences.size(); begin = end) {
    const int64_t fair_share = left / ((left + most_tokens - 1) / most_tokens);
    int64_t taken = length(end++);
    const size_t last = std::min(sequences.size(), begin + kMostSequences);
    while (end < last && taken < fair_share && taken + length(end) <= most_tokens) {
      taken += length(end++);
    }
    left -= taken;
    runs.push_back(sequences.subspan(begin, end - begin));
  }
  return runs;
}

}  // namespace acclimate
