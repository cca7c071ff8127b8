#pragma once

#include <cstdint>
#include <string>

namespace acclimate {

// The operating system's lock on a file, which it makes if need be. The system lets go when the process dies,
// however it dies, so no lock is ever stale. The holder may delete the file.
class FileLock {
 public:
  // Throws OUTPUT_BUSY if another holds it, in this process or any other.
  explicit FileLock(const std::string& file);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  intptr_t handle_;
};

}  // namespace acclimate
