#include "stemcrown/io/output/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace stemcrown {

OutputFile::OutputFile(std::filesystem::path path, std::string trailer, std::int64_t kept)
    : path_(std::move(path)),
      trailer_(std::move(trailer)),
      descriptor_(
          ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (kept == 0 ? O_TRUNC : 0), 0666)),
      size_(kept) {
  if (descriptor_ < 0) fail(errno);
  if (kept > 0) std::filesystem::resize_file(path_, kept);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      trailer_(std::move(other.trailer_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      size_(other.size_) {}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void OutputFile::append(std::string_view text) {
  // Text and trailer go in one write, so that a run that is killed does not stop between them.
  const std::string joined = trailer_.empty() ? std::string() : std::string(text) + trailer_;
  if (!write_at_end(trailer_.empty() ? text : joined)) {
    const int error = errno;
    if (::ftruncate(descriptor_, size_) == 0) write_at_end(trailer_);
    fail(error);
  }
  size_ += std::ssize(text);
}

void OutputFile::sync() const {
  if (::fsync(descriptor_) != 0) fail(errno);
}

void OutputFile::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) fail(errno);
}

bool OutputFile::write_at_end(std::string_view text) const {
  for (std::int64_t offset = size_; !text.empty();) {
    const ssize_t written = ::pwrite(descriptor_, text.data(), text.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    text.remove_prefix(written);
    offset += written;
  }
  return true;
}

void OutputFile::fail(int error) const {
  throw std::system_error(error, std::generic_category(), "cannot write " + path_.string());
}

void write_atomically(const std::filesystem::path& path, std::string_view text, bool sync) {
  std::filesystem::path partial = path;
  partial += ".partial";
  try {
    OutputFile file(partial);
    file.append(text);
    if (sync) file.sync();
    file.close();
    std::filesystem::rename(partial, path);
  } catch (const std::system_error& failure) {
    std::error_code ignored;
    std::filesystem::remove(partial, ignored);
    throw std::system_error(failure.code(), "cannot write " + path.string());
  }
}

}  // namespace stemcrown
