#include "core/file_lock.h"

#include <cerrno>
#include <system_error>

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "core/failure.h"
#include "core/path.h"

namespace acclimate {
namespace {

Failure busy() { return {"OUTPUT_BUSY", "Another run holds the lock."}; }

Failure unwritable(int code) { return {"WRITE_FAILED", std::system_category().message(code)}; }

}  // namespace

#ifdef _WIN32

FileLock::FileLock(const std::string& file) {
  const HANDLE handle = CreateFileW(path_of(file).c_str(), GENERIC_WRITE, FILE_SHARE_DELETE, nullptr,
                                    OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (handle == INVALID_HANDLE_VALUE) {
    const DWORD code = GetLastError();
    throw code == ERROR_SHARING_VIOLATION ? busy() : unwritable(static_cast<int>(code));
  }
  handle_ = reinterpret_cast<intptr_t>(handle);
}

FileLock::~FileLock() { CloseHandle(reinterpret_cast<HANDLE>(handle_)); }

#else

FileLock::FileLock(const std::string& file)
    : handle_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  // A folder or file that has just gone was deleted by a holder.
  if (handle_ < 0) throw errno == ENOENT ? busy() : unwritable(errno);
  const auto descriptor = static_cast<int>(handle_);
  // Some cluster file systems have no locks. A run there goes without.
  const bool held = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  struct stat opened{};
  struct stat named{};
  if (held || fstat(descriptor, &opened) != 0 || stat(file.c_str(), &named) != 0 ||
      opened.st_ino != named.st_ino) {
    close(descriptor);
    throw busy();
  }
}

FileLock::~FileLock() { close(static_cast<int>(handle_)); }

#endif

}  // namespace acclimate
