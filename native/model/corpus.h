#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

namespace acclimate {

namespace gpu {
class Resident;
}

// Mirrors Sequences in src/pipeline/sequences.ts, which explains each column.
struct SequenceColumns {
  std::vector<int32_t> tokens;
  std::vector<int32_t> token_counts;
  std::vector<int32_t> unit_rows;
  std::vector<int32_t> unit_counts;
  std::vector<uint8_t> continues;
};

// Tokenised sequences: each is a sentence, or a window of a long one.
class Corpus {
 public:
  void append(const SequenceColumns& columns);

  int32_t size() const { return static_cast<int32_t>(continues_.size()); }
  void check(std::span<const int32_t> sequences) const;

  std::span<const int32_t> tokens(int32_t sequence) const { return slice(tokens_, token_offsets_, sequence); }
  // The positions of the tokens that the head reads.
  std::span<const int32_t> unit_rows(int32_t sequence) const {
    return slice(unit_rows_, unit_offsets_, sequence);
  }
  // Units are numbered through the whole corpus. first_unit(size()) is their count.
  int64_t first_unit(int32_t sequence) const { return unit_offsets_[sequence]; }
  bool cut_before(int32_t sequence) const { return continues_[sequence] != 0; }
  bool cut_after(int32_t sequence) const { return sequence + 1 < size() && cut_before(sequence + 1); }
  // The earliest sequence with the same tokens and units, so that repeats are encoded once.
  int32_t first_copy(int32_t sequence) const { return first_copies_[sequence]; }

  // Splits into the fewest runs of at most `most_tokens`, of about equal size. A longer sequence runs alone.
  std::vector<std::span<const int32_t>> split(std::span<const int32_t> sequences, int64_t most_tokens) const;

  // Its copy on a GPU, which gpu/packing.cpp makes on first use.
  mutable std::shared_ptr<gpu::Resident> on_device;

 private:
  static std::span<const int32_t> slice(const std::vector<int32_t>& values,
                                        const std::vector<int64_t>& offsets, int32_t index) {
    return {values.data() + offsets[index], values.data() + offsets[index + 1]};
  }
  int32_t find_first_copy(int32_t sequence);

  std::vector<int32_t> tokens_;
  std::vector<int64_t> token_offsets_ = {0};
  std::vector<int32_t> unit_rows_;
  std::vector<int64_t> unit_offsets_ = {0};
  std::vector<uint8_t> continues_;
  std::vector<int32_t> first_copies_;
  std::unordered_map<size_t, int32_t> by_hash_;
};

}  // namespace acclimate
