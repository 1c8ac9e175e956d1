#include "stemcrown/io/output/resumable_file.hpp"

#include <array>
#include <fstream>
#include <utility>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

// Boost takes the remainder before the final inversion, with its bits in the opposite order.
std::uint32_t remainder_of(std::uint32_t checksum) {
  std::uint32_t reflected = 0;
  for (unsigned bit = 0; bit < 32; ++bit) reflected |= (~checksum >> bit & 1U) << (31 - bit);
  return reflected;
}

std::filesystem::path draft_of(std::filesystem::path path) { return path += ".draft"; }

}  // namespace

FileMark mark_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  boost::crc_32_type checksum;
  std::int64_t size = 0;
  for (std::array<char, 1 << 16> buffer{}; file.read(buffer.data(), buffer.size()).gcount() > 0;) {
    checksum.process_bytes(buffer.data(), file.gcount());
    size += file.gcount();
  }
  return {size, checksum.checksum()};
}

void read_marked(const std::filesystem::path& path, FileMark mark,
                 const std::function<void(std::string_view)>& visit) {
  std::ifstream file(path, std::ios::binary);
  boost::crc_32_type checksum;
  std::int64_t size = 0;
  for (std::string line; size < mark.size && std::getline(file, line) && !file.eof();) {
    if (visit) visit(line);
    line += '\n';
    checksum.process_bytes(line.data(), line.size());
    size += std::ssize(line);
  }
  if (FileMark{size, checksum.checksum()} == mark) return;
  throw InputError(path.string() +
                   " is missing, or has changed since the checkpoint; put it back as it was, or "
                   "start anew in another folder");
}

std::optional<FileMark> read_past_mark(const std::filesystem::path& path, FileMark mark,
                                       std::int64_t lines,
                                       const std::function<bool(std::string_view)>& accepts) {
  std::ifstream file(path, std::ios::binary);
  file.seekg(mark.size);
  boost::crc_32_type checksum(remainder_of(mark.checksum));
  for (std::string line; lines > 0; --lines) {
    if (!std::getline(file, line) || file.eof() || !accepts(line)) return std::nullopt;
    line += '\n';
    checksum.process_bytes(line.data(), line.size());
    mark.size += std::ssize(line);
  }
  return FileMark{mark.size, checksum.checksum()};
}

void settle_draft(const std::filesystem::path& path, FileMark mark) {
  if (!exists(draft_of(path))) return;
  if (Problems().attempt([&] { read_marked(draft_of(path), mark); })) {
    std::filesystem::rename(draft_of(path), path);
  } else {
    std::filesystem::remove(draft_of(path));
  }
}

ResumableFile::ResumableFile(std::filesystem::path path, std::string trailer, FileMark mark)
    : path_(std::move(path)),
      trailer_(std::move(trailer)),
      file_(std::in_place, path_, trailer_, mark.size),
      checksum_(remainder_of(mark.checksum)) {}

void ResumableFile::append(std::string_view text) {
  file_->append(text);
  checksum_.process_bytes(text.data(), text.size());
}

void ResumableFile::draft(const std::function<bool(std::string_view)>& keeps) {
  const FileMark end = mark();
  file_.emplace(draft_of(path_), trailer_);
  is_draft_ = true;
  checksum_.reset(remainder_of(0));
  read_marked(path_, end, [&](std::string_view line) {
    if (keeps(line)) append(std::string(line) + '\n');
  });
}

void ResumableFile::adopt_draft() {
  if (!std::exchange(is_draft_, false)) return;
  std::filesystem::rename(draft_of(path_), path_);
  const std::int64_t size = file_->size();
  file_.emplace(path_, trailer_, size);
  append("");
}

}  // namespace stemcrown
