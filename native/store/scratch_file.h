#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace acclimate {

// A file that only this process can reach. It has no name in its folder, so the system removes it when the
// process ends, however it ends. Every failure is WRITE_FAILED.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& folder);
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  void read(int64_t offset, std::span<std::byte> bytes) const;
  void write(int64_t offset, std::span<const std::byte> bytes) const;

 private:
  [[noreturn]] void fail() const;

  std::string folder_;
  int descriptor_;
};

}  // namespace acclimate
