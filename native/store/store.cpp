#include "store/store.h"

#include <algorithm>

#include "core/failure.h"

namespace acclimate {

Page Store::in_memory(Kind kind) {
  Page page{std::make_unique<std::byte[]>(kPageBytes)};
  memory_bytes_[kind] += kPageBytes;
  return page;
}

std::optional<Page> Store::on_disk() {
  static const std::vector<std::byte> zeros(kPageBytes);
  if (!free_offsets_.empty()) {
    Page page{nullptr, free_offsets_.back()};
    free_offsets_.pop_back();
    write(page, 0, zeros);
    return page;
  }
  if (disk_failure_ || file_bytes_ + kPageBytes > budgets_.disk_bytes) return std::nullopt;
  try {
    if (!file_) file_.emplace(budgets_.folder);
    // Writing the whole page now finds a full disk before anything depends on it.
    file_->write(file_bytes_, zeros);
  } catch (const Failure&) {
    disk_failure_ = std::current_exception();
    return std::nullopt;
  }
  file_bytes_ += kPageBytes;
  return Page{nullptr, file_bytes_ - kPageBytes};
}

Page Store::take_for_table() {
  const std::scoped_lock lock(mutex_);
  if (memory_bytes_[Kind::kTable] + kPageBytes <= budgets_.table_bytes) return in_memory(Kind::kTable);
  if (std::optional<Page> page = on_disk()) return std::move(*page);
  for (const auto& [holder, yield] : yields_) {
    yield();
    if (std::optional<Page> page = on_disk()) return std::move(*page);
  }
  if (!budgets_.strict) return in_memory(Kind::kTable);
  if (disk_failure_) std::rethrow_exception(disk_failure_);
  throw Failure("LIMIT_EXCEEDED",
                "The corpus does not fit in the budgets \"memory\" and \"disk\". Raise either, or train on a "
                "sample with sampleTokens.");
}

std::optional<Page> Store::take_for_features(bool has_room, bool spills) {
  const std::scoped_lock lock(mutex_);
  if (budgets_.feature_bytes)
    has_room = memory_bytes_[Kind::kFeatures] + kPageBytes <= *budgets_.feature_bytes;
  if (has_room) return in_memory(Kind::kFeatures);
  return spills ? on_disk() : std::nullopt;
}

void Store::give_back(const Page& page, Kind kind) {
  const std::scoped_lock lock(mutex_);
  if (page.memory) {
    memory_bytes_[kind] -= kPageBytes;
  } else {
    free_offsets_.push_back(page.offset);
  }
}

void Store::enlist(const void* holder, std::function<void()> yield) {
  const std::scoped_lock lock(mutex_);
  yields_[holder] = std::move(yield);
}

void Store::dismiss(const void* holder) {
  const std::scoped_lock lock(mutex_);
  yields_.erase(holder);
}

void Store::read(const Page& page, int64_t offset, std::span<std::byte> bytes) const {
  if (page.memory) {
    std::copy_n(page.memory.get() + offset, bytes.size(), bytes.data());
  } else {
    file_->read(page.offset + offset, bytes);
  }
}

void Store::write(const Page& page, int64_t offset, std::span<const std::byte> bytes) const {
  if (page.memory) {
    std::ranges::copy(bytes, page.memory.get() + offset);
  } else {
    file_->write(page.offset + offset, bytes);
  }
}

}  // namespace acclimate
