// Where a run keeps all that grows with its corpus: in pages of memory while a budget lasts, and then of
// disk.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "store/scratch_file.h"

namespace acclimate {

constexpr int64_t kPageBytes = 1 << 16;
constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

// Mirrors Budgets in src/engine/commands.ts, which explains each field.
struct Budgets {
  int64_t table_bytes = kUnlimited;
  std::optional<int64_t> feature_bytes;
  int64_t disk_bytes = 0;
  bool strict = false;
  std::string folder;
};

// A run cannot go on without its tables. Features can be computed again.
enum class Kind : uint8_t { kTable, kFeatures };

// In memory, or else at an offset in the scratch file.
struct Page {
  std::unique_ptr<std::byte[]> memory;
  int64_t offset = 0;
};

class Store {
 public:
  explicit Store(Budgets budgets = {}) : budgets_(std::move(budgets)) {}

  // Pages of zeros. A table's page comes from the features' if need be, or else this throws.
  Page take_for_table();
  // `has_room` is for a store with no budget for features: whether the cache is within its own.
  std::optional<Page> take_for_features(bool has_room, bool spills);
  void give_back(const Page& page, Kind kind);

  // `yield` gives back a page of the disk, if it has one, when a table needs it.
  void enlist(const void* holder, std::function<void()> yield);
  void dismiss(const void* holder);

  void read(const Page& page, int64_t offset, std::span<std::byte> bytes) const;
  void write(const Page& page, int64_t offset, std::span<const std::byte> bytes) const;

  // The most that the disk has held.
  int64_t spilled_bytes() const { return file_bytes_; }

 private:
  Page in_memory(Kind kind);
  std::optional<Page> on_disk();

  Budgets budgets_;
  // The garbage collector may free a shelf on another thread.
  std::recursive_mutex mutex_;
  std::map<Kind, int64_t> memory_bytes_;
  std::optional<ScratchFile> file_;
  int64_t file_bytes_ = 0;
  std::vector<int64_t> free_offsets_;
  std::exception_ptr disk_failure_;
  std::map<const void*, std::function<void()>> yields_;
};

}  // namespace acclimate
