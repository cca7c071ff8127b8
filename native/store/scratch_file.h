#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "store/cipher.h"

namespace acclimate {

// A file that only this process can reach. It has no name in its folder, so the system removes it when the
// process ends, however it ends. It is encrypted, since the disk keeps its blocks. Every failure is
// WRITE_FAILED.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& folder);
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  void read(int64_t offset, std::span<std::byte> bytes) const;
  // The file grows only by whole sectors.
  void write(int64_t offset, std::span<const std::byte> bytes) const;

 private:
  // Fills the sectors that start at `offset`.
  void read_sectors(int64_t offset, std::span<std::byte> sectors) const;
  [[noreturn]] void fail() const;

  std::string folder_;
  Cipher cipher_;
  int descriptor_;
  mutable std::mutex mutex_;
  mutable std::vector<std::byte> sectors_;
};

}  // namespace acclimate
