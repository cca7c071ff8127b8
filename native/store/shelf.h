#pragma once

#include <deque>

#include "store/store.h"

namespace acclimate {

// How a shelf takes its pages.
struct Keeping {
  Kind kind = Kind::kTable;
  int64_t memory_bytes = 0;  // for features, unless the store has a budget for them
  bool spills = true;        // for features: false where computing them again is cheaper than reading them
};

// An array of bytes in a store's pages. One of features may stop growing, and lose its end, at any write to
// any shelf of the store.
class Shelf {
 public:
  explicit Shelf(std::shared_ptr<Store> store, const Keeping& keeping = {});
  ~Shelf();
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;

  // Grows as needed, with zeros. False if there is no room for more features.
  bool write(int64_t offset, std::span<const std::byte> bytes);
  // False if the shelf ends before the bytes do.
  bool read(int64_t offset, std::span<std::byte> bytes) const;

 private:
  bool grow();
  void yield();
  int64_t capacity() const { return std::ssize(pages_) * kPageBytes; }

  std::shared_ptr<Store> store_;
  Keeping keeping_;
  std::deque<Page> pages_;
  int64_t pages_on_disk_ = 0;
  bool closed_ = false;  // what it lost must never seem to be there again
};

}  // namespace acclimate
