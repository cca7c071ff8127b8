#include "store/shelf.h"

#include <algorithm>

namespace acclimate {
namespace {

// visit(page, offset in it, part) for each page that the bytes lie in.
template <typename Byte, typename Visit>
void in_pages(int64_t offset, std::span<Byte> bytes, const Visit& visit) {
  while (!bytes.empty()) {
    const int64_t size = std::min<int64_t>(std::ssize(bytes), kPageBytes - offset % kPageBytes);
    visit(offset / kPageBytes, offset % kPageBytes, bytes.first(size));
    bytes = bytes.subspan(size);
    offset += size;
  }
}

}  // namespace

Shelf::Shelf(std::shared_ptr<Store> store, const Keeping& keeping)
    : store_(std::move(store)), keeping_(keeping) {
  if (keeping.kind == Kind::kFeatures) store_->enlist(this, [this] { yield(); });
}

Shelf::~Shelf() {
  store_->dismiss(this);
  for (const Page& page : pages_) store_->give_back(page, keeping_.kind);
}

bool Shelf::grow() {
  if (closed_) return false;
  const bool has_room = capacity() - pages_on_disk_ * kPageBytes < keeping_.memory_bytes;
  std::optional<Page> page = keeping_.kind == Kind::kTable
                                 ? store_->take_for_table()
                                 : store_->take_for_features(has_room, keeping_.spills);
  if (!page) return false;
  pages_on_disk_ += page->memory ? 0 : 1;
  pages_.push_back(std::move(*page));
  return true;
}

void Shelf::yield() {
  for (const int64_t before = pages_on_disk_; before > 0 && pages_on_disk_ == before; pages_.pop_back()) {
    closed_ = true;
    pages_on_disk_ -= pages_.back().memory ? 0 : 1;
    store_->give_back(pages_.back(), keeping_.kind);
  }
}

bool Shelf::write(int64_t offset, std::span<const std::byte> bytes) {
  while (capacity() < offset + std::ssize(bytes)) {
    if (!grow()) return false;
  }
  in_pages(offset, bytes,
           [&](int64_t page, int64_t at, auto part) { store_->write(pages_[page], at, part); });
  return true;
}

bool Shelf::read(int64_t offset, std::span<std::byte> bytes) const {
  if (capacity() < offset + std::ssize(bytes)) return false;
  in_pages(offset, bytes, [&](int64_t page, int64_t at, auto part) { store_->read(pages_[page], at, part); });
  return true;
}

}  // namespace acclimate
