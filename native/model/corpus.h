#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "store/shelf.h"

namespace acclimate {

// Mirrors Sequences in src/pipeline/sequences.ts, which explains each column.
struct SequenceColumns {
  std::vector<int32_t> tokens;
  std::vector<int32_t> token_counts;
  std::vector<int32_t> unit_rows;
  std::vector<int32_t> unit_counts;
  std::vector<uint8_t> continues;
};

// Tokenised sequences: each is a sentence, or a window of a long one. Their tokens are in the store, and
// memory holds 21 bytes for each.
class Corpus {
 public:
  explicit Corpus(std::shared_ptr<Store> store) : store_(std::move(store)), texts_(store_) {}

  void append(const SequenceColumns& columns);

  const std::shared_ptr<Store>& store() const { return store_; }
  int32_t size() const { return static_cast<int32_t>(continues_.size()); }
  // Where the sequences of each call of append() begin, and then size().
  const std::vector<int32_t>& block_starts() const { return block_starts_; }
  void check(std::span<const int32_t> sequences) const;

  // A sequence's tokens, and then the positions of those that the head reads.
  std::vector<int32_t> text(int32_t sequence) const;
  int64_t tokens(int32_t sequence) const { return token_offsets_[sequence + 1] - token_offsets_[sequence]; }
  int64_t units(int32_t sequence) const { return unit_offsets_[sequence + 1] - unit_offsets_[sequence]; }
  // Units are numbered through the whole corpus. first_unit(size()) is their count.
  int64_t first_unit(int32_t sequence) const { return unit_offsets_[sequence]; }
  bool cut_before(int32_t sequence) const { return continues_[sequence] != 0; }
  bool cut_after(int32_t sequence) const { return sequence + 1 < size() && cut_before(sequence + 1); }
  // An earlier sequence with the same tokens and units, or itself, so that repeats are encoded once.
  int32_t first_copy(int32_t sequence) const { return first_copies_[sequence]; }

  // Splits into the fewest runs of at most `most_tokens`, of about equal size. A longer sequence runs alone.
  std::vector<std::span<const int32_t>> split(std::span<const int32_t> sequences, int64_t most_tokens) const;

 private:
  // In bytes, on the shelf.
  int64_t place_of(int32_t sequence) const {
    return 4 * (token_offsets_[sequence] + unit_offsets_[sequence]);
  }
  int32_t find_first_copy(std::span<const int32_t> own, int32_t own_tokens);

  std::shared_ptr<Store> store_;
  Shelf texts_;
  std::deque<int64_t> token_offsets_ = {0};
  std::deque<int64_t> unit_offsets_ = {0};
  std::deque<uint8_t> continues_;
  std::deque<int32_t> first_copies_;
  std::vector<int32_t> block_starts_ = {0};
  std::unordered_map<size_t, int32_t> by_hash_;
};

}  // namespace acclimate
