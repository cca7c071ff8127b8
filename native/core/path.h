#pragma once

#include <filesystem>
#include <string>

namespace acclimate {

// JavaScript's paths are UTF-8, which Windows would not assume of a std::string.
inline std::filesystem::path path_of(const std::string& file) {
  return std::u8string(file.begin(), file.end());
}

}  // namespace acclimate
