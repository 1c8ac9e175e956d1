#pragma once

#include <boost/crc.hpp>
#include <functional>
#include <optional>

#include "stemcrown/io/output/output_file.hpp"

namespace stemcrown {

/// The start of a file: its length, and a checksum.
struct FileMark {
  std::int64_t size = 0;
  std::uint32_t checksum = 0;

  bool operator==(const FileMark&) const = default;
};

/// Of a whole file.
FileMark mark_of(const std::filesystem::path& path);

/// Gives each line up to the mark to `visit`, and then throws InputError unless they are what
/// they were.
void read_marked(const std::filesystem::path& path, FileMark mark,
                 const std::function<void(std::string_view)>& visit = {});

/// The mark so many lines further on. Nothing unless each is whole and `accepts` takes it.
std::optional<FileMark> read_past_mark(const std::filesystem::path& path, FileMark mark,
                                       std::int64_t lines,
                                       const std::function<bool(std::string_view)>& accepts);

/// An OutputFile that a later process can take up at any mark.
class ResumableFile {
 public:
  /// Cuts the file back to the mark: by default, empties it.
  explicit ResumableFile(std::filesystem::path path, std::string trailer = {}, FileMark mark = {});

  void append(std::string_view text);
  FileMark mark() const { return {file_.size(), checksum_.checksum()}; }
  void sync() const { file_.sync(); }
  void close() { file_.close(); }

 private:
  OutputFile file_;
  boost::crc_32_type checksum_;
};

}  // namespace stemcrown
