#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "stemcrown/io/output/file_lock.hpp"
#include "stemcrown/report/page.hpp"

namespace stemcrown {

/// Where a command writes. While this lives, no other process may write there. In a cluster, only
/// the first process changes the folder, and every process must make the same calls.
class ResultFolder {
 public:
  static constexpr const char* kCheckpoint = "checkpoint";
  static constexpr const char* kLadderCheckpoint = "checkpoint-marginal";

  /// Throws InputError if the folder is in use, or holds earlier results that may be neither
  /// replaced nor resumed. `more_files` is a pattern for those that only this command replaces.
  explicit ResultFolder(const Request& request, bool can_resume = false,
                        const std::string& more_files = {});

  /// Whether it holds a checkpoint to go on from.
  bool resumes() const { return resumes_; }
  /// Creates the folder and, unless it resumes, removes earlier results. Call it only once the
  /// input is known to be good.
  void open(Config& config);
  bool is_open() const { return is_open_; }

  std::filesystem::path operator/(const std::string& name) const { return request_.out / name; }
  void write(const std::string& name, std::string_view text) const;
  /// report.html with these warnings, its attachments, and each of its figures as a file.
  void write(const report::Page& page, const std::vector<std::string>& warnings) const;

 private:
  void claim();
  std::vector<std::filesystem::path> earlier_results() const;

  const Request& request_;
  std::string pattern_;
  bool resumes_ = false;
  bool is_open_ = false;
  std::optional<FileLock> lock_;
};

}  // namespace stemcrown
