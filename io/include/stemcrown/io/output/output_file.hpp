#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace stemcrown {

/// A file that other programs may read while it grows. Nothing is buffered, so append in batches.
/// Every failure throws std::system_error, with the file's name in the message.
class OutputFile {
 public:
  /// Creates the file, or cuts it to its first `kept` bytes. After every append, the file ends with
  /// `trailer`.
  explicit OutputFile(std::filesystem::path path, std::string trailer = {}, std::int64_t kept = 0);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  /// If this fails, as on a full disk, the file is put back as it was.
  void append(std::string_view text);
  /// Without the trailer.
  std::int64_t size() const { return size_; }
  /// Returns once the disk has it all.
  void sync() const;
  /// Some file systems report a failed write only here. The destructor closes without checking.
  void close();

 private:
  bool write_at_end(std::string_view text) const;
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;
  std::string trailer_;
  int descriptor_;
  std::int64_t size_;
};

/// Replaces the file in one step: a reader finds the old text or the new, never a part. With
/// `sync` that holds after a power cut too.
void write_atomically(const std::filesystem::path& path, std::string_view text, bool sync = false);

}  // namespace stemcrown
