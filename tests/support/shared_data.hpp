#pragma once

#include <filesystem>

namespace stemcrown::test {

/// Public data sets are not part of the project. Tests that use one skip when it is absent.
inline std::filesystem::path shared_data(const std::filesystem::path& file) {
  return std::filesystem::path(STEMCROWN_SOURCE_DIR) / ".." / "shared" / "data" / file;
}

}  // namespace stemcrown::test
