#include "store/cipher.h"

#include <array>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "core/failure.h"

namespace acclimate {
namespace {

void check(bool worked) {
  if (!worked)
    throw Failure("WRITE_FAILED",
                  "This Node has no OpenSSL to encrypt a scratch file with. Raise \"memory\".");
}

// Node exports OpenSSL to its addons. Looking it up needs none of Node's headers.
template <typename Function>
Function* in_node(const char* name) {
#ifdef _WIN32
  auto* found = reinterpret_cast<Function*>(GetProcAddress(GetModuleHandleW(nullptr), name));
#else
  auto* found = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
#endif
  check(found != nullptr);
  return found;
}

struct OpenSsl {
  using Start = int(void* context, const void* cipher, void* engine, const void* key, const void* tweak,
                    int encrypts);
  using Update = int(void* context, void* out, int* written, const void* in, int size);

  int (*random)(void*, int) = in_node<int(void*, int)>("RAND_bytes");
  const void* (*xts)() = in_node<const void*()>("EVP_aes_256_xts");
  void* (*make)() = in_node<void*()>("EVP_CIPHER_CTX_new");
  void (*destroy)(void*) = in_node<void(void*)>("EVP_CIPHER_CTX_free");
  Start* start = in_node<Start>("EVP_CipherInit_ex");
  Update* update = in_node<Update>("EVP_CipherUpdate");
};

const OpenSsl& ssl() {
  static const OpenSsl found;
  return found;
}

}  // namespace

Cipher::Cipher() : encrypting_(ssl().make()), decrypting_(ssl().make()) {
  std::array<std::byte, 64> key{};
  check(encrypting_ != nullptr && decrypting_ != nullptr && ssl().random(key.data(), key.size()) == 1 &&
        ssl().start(encrypting_, ssl().xts(), nullptr, key.data(), nullptr, 1) == 1 &&
        ssl().start(decrypting_, ssl().xts(), nullptr, key.data(), nullptr, 0) == 1);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has found the library.
Cipher::~Cipher() {
  ssl().destroy(encrypting_);
  ssl().destroy(decrypting_);
}

void Cipher::apply(void* context, int64_t offset, std::span<std::byte> sectors) {
  constexpr int kAsBefore = -1;
  for (int64_t at = 0; at < std::ssize(sectors); at += kSectorBytes) {
    const std::array<int64_t, 2> tweak = {offset + at, 0};
    int written = 0;
    check(ssl().start(context, nullptr, nullptr, nullptr, tweak.data(), kAsBefore) == 1 &&
          ssl().update(context, &sectors[at], &written, &sectors[at], kSectorBytes) == 1);
  }
}

}  // namespace acclimate
