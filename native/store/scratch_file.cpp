#include "store/scratch_file.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>

#ifdef _WIN32
#include <io.h>
#include <sys/stat.h>
#else
#include <unistd.h>
#endif

#include "core/failure.h"
#include "core/path.h"

namespace acclimate {
namespace {

#ifdef _WIN32

int create(const std::filesystem::path& path) {
  return _wopen(path.c_str(), _O_RDWR | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT | _O_TEMPORARY,
                _S_IREAD | _S_IWRITE);
}

int64_t pread(int file, void* bytes, size_t size, int64_t offset) {
  return _lseeki64(file, offset, SEEK_SET) < 0 ? -1 : _read(file, bytes, static_cast<unsigned>(size));
}

int64_t pwrite(int file, const void* bytes, size_t size, int64_t offset) {
  return _lseeki64(file, offset, SEEK_SET) < 0 ? -1 : _write(file, bytes, static_cast<unsigned>(size));
}

#else

int create(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

#endif

// move() may take only some of the bytes at a time.
template <typename Byte, typename Move>
bool move_all(int descriptor, int64_t offset, std::span<Byte> bytes, const Move& move) {
  while (!bytes.empty()) {
    const int64_t moved = move(descriptor, bytes.data(), bytes.size(), offset);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes = bytes.subspan(moved);
    offset += moved;
  }
  return true;
}

constexpr int64_t kSector = Cipher::kSectorBytes;

// Of the sectors that some bytes lie in.
int64_t covering_size(int64_t offset, int64_t size) {
  return (offset % kSector + size + kSector - 1) / kSector * kSector;
}

}  // namespace

ScratchFile::ScratchFile(const std::string& folder)
    : folder_(folder),
      descriptor_(create(path_of(folder) / ("acclimate-" + std::to_string(std::random_device()())))) {
  if (descriptor_ < 0) fail();
}

ScratchFile::~ScratchFile() { close(descriptor_); }

void ScratchFile::read_sectors(int64_t offset, std::span<std::byte> sectors) const {
  if (!move_all(descriptor_, offset, sectors, pread)) fail();
  cipher_.decrypt(offset, sectors);
}

void ScratchFile::read(int64_t offset, std::span<std::byte> bytes) const {
  const std::scoped_lock lock(mutex_);
  sectors_.resize(covering_size(offset, std::ssize(bytes)));
  read_sectors(offset - offset % kSector, sectors_);
  std::copy_n(sectors_.begin() + offset % kSector, bytes.size(), bytes.begin());
}

void ScratchFile::write(int64_t offset, std::span<const std::byte> bytes) const {
  const std::scoped_lock lock(mutex_);
  sectors_.resize(covering_size(offset, std::ssize(bytes)));
  const std::span<std::byte> all(sectors_);
  const int64_t start = offset - offset % kSector;
  if (offset > start) read_sectors(start, all.first(kSector));
  if ((offset + std::ssize(bytes)) % kSector != 0)
    read_sectors(start + std::ssize(all) - kSector, all.last(kSector));
  std::ranges::copy(bytes, all.begin() + (offset - start));
  cipher_.encrypt(start, all);
  if (!move_all(descriptor_, start, all, pwrite)) fail();
}

void ScratchFile::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw Failure("WRITE_FAILED", folder_ + ": Could not spill here (" + reason +
                                    "). Free some space, set TMPDIR to another folder, or raise \"memory\".");
}

}  // namespace acclimate
