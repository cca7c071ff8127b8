// What `-z nodelete` does, for the linkers that lack it.
#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace {

bool stay_loaded() {
  static const char inside = 0;
#ifdef _WIN32
  HMODULE module = nullptr;
  return GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &inside,
                            &module) != 0;
#else
  Dl_info library;
  return dladdr(&inside, &library) != 0 &&
         dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr;
#endif
}

[[maybe_unused]] const bool kStaysLoaded = stay_loaded();

}  // namespace
