// The targets for what the commands make of a parsed file.

#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "command_table.hpp"
#include "comparing/finished_run.hpp"
#include "init/new_config.hpp"
#include "inputs/tip_age_table.hpp"
#include "targets.hpp"
#include "traits/trait_setup.hpp"

namespace stemcrown {
namespace {

// A folder with a tree and an alignment of five tips, and a config there.
class Scratch {
 public:
  Scratch() {
    std::filesystem::create_directory(folder_);
    write("tree", "5 1\n(((A,B),C),(D,E))'B(0.9,1.1)';\n");
    write("genes", "5 4\nA  ACGT\nB  ACGA\nC  ACTA\nD  GCTA\nE  GGTA\n");
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::filesystem::path write(const char* name, const std::string& text) const {
    std::ofstream(folder_ / name, std::ios::binary) << text;
    return folder_ / name;
  }

  // With the text as the file "input".
  Config config(const std::string& text, const char* keys) const {
    write("input", text);
    Json json = Json::parse(keys);
    json["tree"] = "(((A:1,B:1)wet:1,C:2)dry:1,(D:2,E:2)wet:1)dry;";
    json["time_unit"] = "Ma";
    return {base_, json};
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("stemcrown-inputs-" + std::to_string(getpid()));
  Config base_{{.config = folder_ / "config.json", .out = {}, .text = "{}"},
               builtin_registry(),
               all_config_keys().top_level};
};

const Scratch& scratch() {
  static const Scratch folder;
  return folder;
}

void fuzz_calibrations(const std::string& text) {
  Config config = scratch().config(text, R"({"calibrations": "input"})");
  TreeInput input(config, Polytomies::kRefused);
  Problems problems;
  for (const Calibration& own : input.read_calibrations(config, problems))
    require(own.node >= 0 && own.node <= input.tree().root() && !std::isnan(own.lower()) &&
            !std::isnan(own.upper()));
}

void fuzz_tip_ages(const std::string& text) {
  Config config = scratch().config("", "{}");
  Problems problems;
  const TipEntries entries = read_tip_age_table(text, "input", config, problems);
  require(entries.list.size() == entries.places.size());
}

// A text of odd length has groups and regimes too.
void fuzz_traits(const std::string& text) {
  Config config = scratch().config(text, text.size() % 2 == 0 ? R"({"traits": {"table": "input"}})"
                                                              : R"({"traits": {"table": "input",
      "models": [{"type": "ou", "groups": ["g"], "regimes": {"table": "input", "column": "g"}}]}})");
  const TraitSetup setup(config);
  for (const TraitSetup::Candidate& model : setup.models) {
    const traits::Data& data = model.regression.data;
    require(std::ranges::is_sorted(data.tips) && std::ssize(data.tips) == data.values.rows());
    require(!data.values.array().isInf().any() && data.predictors.allFinite());
  }
}

void fuzz_import(const std::string& text) {
  // The files that it names must lie in the scratch folder.
  std::string confined = text;
  std::erase_if(confined, [](char c) { return c == '/' || c == '\\'; });
  const std::filesystem::path path = scratch().write("input", confined);
  const NewConfig made = config_for_control_file({path, confined}, path.parent_path() / "new.json");
  require(Json::parse(made.text, nullptr, false, true).is_object());
}

// What `compare` reads of a run: its summary.json and, after a line of dashes, its summary.tree.
void fuzz_summary(const std::string& text) {
  constexpr std::string_view kBetween = "\n---\n";
  const std::size_t end = text.find(kBetween);
  scratch().write("summary.tree",
                  end == std::string::npos ? "" : text.substr(end + kBetween.size()));
  const FinishedRun run =
      FinishedRun::read("run", scratch().write("summary.json", text.substr(0, end)).parent_path());
  require(run.nodes.empty() || run.tree->tip_count() == std::ssize(run.tips));
}

}  // namespace

std::map<std::string, FuzzTarget> fuzz_targets() {
  return {{"calibrations", fuzz_calibrations},
          {"tip_ages", fuzz_tip_ages},
          {"traits", fuzz_traits},
          {"import", fuzz_import},
          {"summary", fuzz_summary}};
}

}  // namespace stemcrown
