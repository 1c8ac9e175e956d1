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

/// If a process died with a draft of this file, adopts it if it reaches the mark, or removes it.
void settle_draft(const std::filesystem::path& path, FileMark mark);

/// An OutputFile that a later process can take up at any mark.
class ResumableFile {
 public:
  /// Cuts the file back to the mark: by default, empties it.
  explicit ResumableFile(std::filesystem::path path, std::string trailer = {}, FileMark mark = {});

  void append(std::string_view text);
  FileMark mark() const { return {file_->size(), checksum_.checksum()}; }
  void sync() const { file_->sync(); }
  void close() { file_->close(); }

  /// Goes on in a second file, with the lines that `keeps` takes. The first stays as it is, since
  /// only its marks are on record so far.
  void draft(const std::function<bool(std::string_view)>& keeps);
  /// Once a mark of the draft is on record, puts it in the file's place. Nothing without a draft.
  void adopt_draft();

 private:
  std::filesystem::path path_;
  std::string trailer_;
  std::optional<OutputFile> file_;
  bool is_draft_ = false;
  boost::crc_32_type checksum_;
};

}  // namespace stemcrown
