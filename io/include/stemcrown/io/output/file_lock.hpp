#pragma once

#include <filesystem>

namespace stemcrown {

/// A lock that ends with the process, however that ends. It is on a file open for writing, which is
/// the only kind that NFS shares between machines. Where there are no locks, it holds nothing.
class FileLock {
 public:
  /// Creates the file, and removes it again when it lets go.
  explicit FileLock(std::filesystem::path path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// Whether someone else has it.
  bool is_busy() const { return busy_; }

 private:
  std::filesystem::path path_;
  int file_ = -1;
  bool busy_ = false;
};

}  // namespace stemcrown
