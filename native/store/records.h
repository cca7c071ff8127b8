#pragma once

#include "core/failure.h"
#include "store/shelf.h"

namespace acclimate {

// Some values for each of some sequences of a corpus. Even their index is in the store.
template <typename T>
class Records {
 public:
  explicit Records(const std::shared_ptr<Store>& store, const Keeping& keeping = {})
      : index_(store, keeping), values_(store, keeping) {}

  // Features for which there is no room are not kept.
  void put(int32_t sequence, std::span<const T> values) {
    const Entry entry{end_, std::ssize(values)};
    if (!values_.write(end_, std::as_bytes(values))) return;
    end_ += static_cast<int64_t>(values.size_bytes());
    index_.write(place_of(sequence), std::as_bytes(std::span(&entry, 1)));
  }

  // False, with `values` as they were, if it has none for the sequence.
  bool read(int32_t sequence, std::span<T> values) const {
    const Entry entry = entry_of(sequence);
    if (entry.count == 0) return false;
    require(entry.count == std::ssize(values), "a record as long as its sequence");
    return values_.read(entry.offset, std::as_writable_bytes(values));
  }

  std::vector<T> get(int32_t sequence) const {
    const Entry entry = entry_of(sequence);
    std::vector<T> values(entry.count);
    require(entry.count > 0 && values_.read(entry.offset, std::as_writable_bytes(std::span(values))),
            "a record for every sequence");
    return values;
  }

 private:
  struct Entry {
    int64_t offset = 0;
    int64_t count = 0;
  };

  static int64_t place_of(int32_t sequence) { return sequence * static_cast<int64_t>(sizeof(Entry)); }

  Entry entry_of(int32_t sequence) const {
    Entry entry;
    index_.read(place_of(sequence), std::as_writable_bytes(std::span(&entry, 1)));
    return entry;
  }

  Shelf index_;
  Shelf values_;
  int64_t end_ = 0;
};

}  // namespace acclimate
