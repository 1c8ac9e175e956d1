#include "results/summary_file.hpp"

#include <fmt/format.h>

#include "stemcrown/core/version.hpp"

namespace stemcrown {

SummaryFile::SummaryFile(const std::string& command, Config& config) : config_(config) {
  add("version", STEMCROWN_VERSION);
  add("format", kFormatVersion);
  add("command", command);
  add("seed", config.seed());
}

void SummaryFile::add(const std::string& key, const Record& value) {
  text_ += fmt::format("\"{}\": {},\n", key, dump_json(value, 1));
}

void SummaryFile::add_list(const std::string& key, std::size_t size,
                           const std::function<Record(std::size_t)>& entry) {
  text_ += fmt::format("\"{}\": [", key);
  for (std::size_t i = 0; i < size; ++i) text_ += (i == 0 ? "\n " : ",\n ") + dump_json(entry(i));
  text_ += "\n],\n";
}

void SummaryFile::write(const ResultFolder& folder, const std::vector<std::string>& warnings) {
  add("warnings", warnings);
  text_.insert(0, "{\n");
  text_ += fmt::format("\"config\": {}\n}}\n",
                       dump_json(with_lasting_paths(config_.settings().json()), 1));
  folder.write("summary.json", text_);
}

void add_statistics(Record& record, const Summary& summary) {
  record["mean"] = summary.mean;
  record["sd"] = summary.sd;
  record["median"] = summary.median;
  record["q025"] = summary.q025;
  record["q975"] = summary.q975;
  record["hpd"] = {summary.hpd_low, summary.hpd_high};
}

}  // namespace stemcrown
