#pragma once

#include <chrono>
#include <nlohmann/json.hpp>

#include "results/result_folder.hpp"
#include "stemcrown/io/output/resumable_file.hpp"

namespace stemcrown {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileMark, size, checksum)

/// The file from which a command goes on: a line with the format's version and a checksum, and then
/// CBOR that holds the release, the inputs, the defaults among them, and the command's own state.
class Checkpoint {
 public:
  /// Reads the file if the folder resumes and has it, and migrates an earlier format. Throws
  /// InputError if it is damaged.
  Checkpoint(const Request& request, const ResultFolder& folder,
             const char* name = ResultFolder::kCheckpoint);

  /// With the seed and the defaults of the earlier process.
  ConfigOptions config_options() const;
  /// Notes the inputs, once the config has been read in full. Throws InputError, listing each
  /// difference, if the earlier process had others. Keys that start as one of `free` may differ.
  void match(const std::string& command, Config& config, const std::vector<std::string>& free);
  /// What the earlier process wrote last; null if nothing.
  const Json* state() const;
  /// The same for `run`, whose chains may need their model to be migrated.
  const Json* chains(const ModelBuilder& build);

  /// Often at first, then about once a minute, and never for more than a small part of the time.
  bool is_due() const { return Clock::now() >= due_; }
  void write(const Json& state);

 private:
  using Clock = std::chrono::steady_clock;

  const Request& request_;
  std::filesystem::path path_;
  int earlier_format_ = 0;
  Json earlier_;
  Json inputs_;
  Json defaults_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point due_ = start_;
};

}  // namespace stemcrown
