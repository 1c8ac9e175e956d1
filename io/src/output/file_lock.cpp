#include "stemcrown/io/output/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace stemcrown {

FileLock::FileLock(std::filesystem::path path) : path_(std::move(path)) {
  for (;;) {
    file_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file_ < 0) return;
    busy_ = ::flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    // Its last holder may have removed the file since we opened it.
    struct stat opened {};
    if (busy_ || ::fstat(file_, &opened) != 0 || opened.st_nlink > 0) return;
    ::close(file_);
  }
}

FileLock::~FileLock() {
  if (file_ < 0) return;
  if (!busy_) ::unlink(path_.c_str());
  ::close(file_);
}

}  // namespace stemcrown
