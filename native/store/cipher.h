#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace acclimate {

// AES-256 in XTS mode, as disks are encrypted, from the OpenSSL in Node. The key is random, and is only ever
// in this object's memory. Every failure is WRITE_FAILED.
class Cipher {
 public:
  static constexpr int64_t kSectorBytes = 1024;

  Cipher();
  ~Cipher();
  Cipher(const Cipher&) = delete;
  Cipher& operator=(const Cipher&) = delete;

  // In place, on whole sectors that start at `offset` in their file.
  void encrypt(int64_t offset, std::span<std::byte> sectors) const { apply(encrypting_, offset, sectors); }
  void decrypt(int64_t offset, std::span<std::byte> sectors) const { apply(decrypting_, offset, sectors); }

 private:
  static void apply(void* context, int64_t offset, std::span<std::byte> sectors);

  void* encrypting_;
  void* decrypting_;
};

}  // namespace acclimate
