#include "results/checkpoint.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "config/json_text.hpp"
#include "inputs/gene_folder.hpp"
#include "results/migration.hpp"
#include "stemcrown/core/version.hpp"
#include "stemcrown/io/text_file.hpp"
#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {
namespace {

constexpr int kCheckpointFormat = 2;

std::uint32_t checksum_of(std::string_view bytes) {
  boost::crc_32_type checksum;
  checksum.process_bytes(bytes.data(), bytes.size());
  return checksum.checksum();
}

std::string first_line(int format, std::string_view body) {
  return fmt::format("stemcrown checkpoint {} {:08x}", format, checksum_of(body));
}

Json read_checkpoint(const std::filesystem::path& path, int& format) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  std::getline(file, line);
  const std::string body(std::istreambuf_iterator<char>(file), {});
  std::string word;
  std::istringstream(line) >> word >> word >> format;
  if (format > kCheckpointFormat) {
    throw InputError(path.string() + " is from a later release of Stemcrown; upgrade to resume it");
  }
  if (format > 0 && line == first_line(format, body)) {
    Json content = Json::from_cbor(body, true, /*allow_exceptions=*/false);
    if (content.contains("inputs") && content.contains("state")) return content;
  }
  throw InputError(path.string() + " is damaged; put back a copy, or start anew in another folder");
}

std::uint32_t checksum_of_genes(const std::filesystem::path& folder) {
  std::string genes;
  for (const std::filesystem::path& gene : list_genes(folder).genes)
    genes += fmt::format("{} {:08x}\n", data_name(gene), checksum_of(read_text(gene)));
  return checksum_of(genes);
}

// Files count by their contents, so that a run may move to another folder or machine.
Json describe_inputs(Config& config) {
  constexpr std::size_t kLongestText = 200;
  Json inputs = config.settings().json().flatten();
  for (const auto& item : inputs.items()) {
    Json& value = item.value();
    if (!value.is_string()) continue;
    const std::string text = value.get<std::string>();
    if (const std::filesystem::path path(text.substr(0, PATH_MAX));
        config.context().files().contains(path)) {
      // A pipe cannot be read again, and a text is the same whatever its line ends.
      const std::uint32_t checksum = is_directory(path)       ? checksum_of_genes(path)
                                     : !is_regular_file(path) ? 0
                                     : item.key().starts_with("/plugins/")
                                         ? mark_of(path).checksum
                                         : checksum_of(read_text(path));
      value = fmt::format("{} with checksum {:08x}", path.filename().string(), checksum);
    } else if (text.size() > kLongestText) {
      value = fmt::format("text with checksum {:08x}", checksum_of(text));
    }
  }
  return inputs;
}

// Defaults are computed, so their last digits may depend on the processor.
bool same_input(const Json& a, const Json& b) {
  if (!a.is_number_float() || !b.is_number_float()) return a == b;
  return std::abs(a.get<double>() - b.get<double>()) <= 1e-12 * std::abs(a.get<double>());
}

// Whether the key, or a section that holds it, is among `values`.
bool is_within(const Json& values, std::string pointer) {
  for (; !pointer.empty(); pointer.resize(pointer.rfind('/'))) {
    if (values.contains(pointer)) return true;
  }
  return false;
}

std::string key_name(const std::string& pointer) {
  return boost::replace_all_copy(pointer.substr(1), "/", ".");
}

// An earlier default has been filled in further than today's, so only today's keys are compared.
void warn_of_earlier_defaults(Config& config) {
  std::vector<std::string> kept;
  for (const auto& [pointer, today] : config.defaults().passed_over) {
    const Json& taken = config.defaults().taken.at(pointer);
    const Json flat = taken.flatten();
    const Json flat_today = today.flatten();
    for (const auto& item : flat_today.items()) {
      if (same_input(item.value(), flat.value(item.key(), Json()))) continue;
      kept.push_back(fmt::format("{} is {}, where a new run would have {}", key_name(pointer),
                                 dump_json(taken), dump_json(today)));
      break;
    }
  }
  if (kept.empty()) return;
  config.context().warnings.push_back("the run goes on with the settings that it began with: " +
                                      short_list(kept));
}

}  // namespace

Checkpoint::Checkpoint(const Request& request, const ResultFolder& folder, const char* name)
    : request_(request), path_(folder / name) {
  if (!folder.resumes() || !exists(path_)) return;
  earlier_ = read_checkpoint(path_, earlier_format_);
  if (earlier_format_ == 1) migrate_inputs_of_format1(earlier_);
}

ConfigOptions Checkpoint::config_options() const {
  if (earlier_.is_null()) return {};
  return {.seed = earlier_.at("inputs").at("/seed").get<std::uint64_t>(),
          .defaults = earlier_.at("defaults").get<Defaults::Values>()};
}

const Json* Checkpoint::state() const {
  return earlier_.is_null() || earlier_.at("state").is_null() ? nullptr : &earlier_.at("state");
}

const Json* Checkpoint::chains(const ModelBuilder& build) {
  if (state() != nullptr && std::exchange(earlier_format_, kCheckpointFormat) == 1) {
    migrate_chains_of_format1(earlier_["state"], build);
  }
  return state();
}

void Checkpoint::match(const std::string& command, Config& config,
                       const std::vector<std::string>& free) {
  inputs_ = {{"/command", command}};
  const auto is_free = [&](const std::string& key) {
    return std::ranges::any_of(free,
                               [&](const std::string& start) { return key.starts_with(start); });
  };
  const Json all = describe_inputs(config);
  for (const auto& item : all.items()) {
    if (!is_free(item.key())) inputs_[item.key()] = item.value();
  }
  defaults_ = Json::object();
  for (const auto& [key, value] : config.defaults().taken) {
    if (!is_free(key)) defaults_[key] = value;
  }
  if (earlier_.is_null()) return;
  warn_of_earlier_defaults(config);
  const Json& earlier_inputs = earlier_.at("inputs");
  const bool same_release = earlier_.at("release") == STEMCROWN_VERSION;
  Json either = inputs_;
  either.update(earlier_inputs);
  std::vector<std::string> changes;
  for (const auto& item : either.items()) {
    const std::string& key = item.key();
    const Json before = earlier_inputs.value(key, Json());
    const Json now = inputs_.value(key, Json());
    const bool is_new_default = !earlier_inputs.contains(key) && is_within(defaults_, key);
    // Each release needs its plugins built again.
    const bool is_rebuilt =
        !same_release && key.starts_with("/plugins/") && before.is_string() && now.is_string();
    if (same_input(before, now) || is_new_default || is_rebuilt) continue;
    const auto shown = [](const Json& value) {
      return value.is_null() ? "absent" : dump_json(value);
    };
    changes.push_back(fmt::format("{} was {} and is {}", key_name(key), shown(before), shown(now)));
  }
  if (changes.empty()) return;
  throw InputError(fmt::format(
      "cannot resume from {}, since the inputs have changed: {}. Change them back, or start anew "
      "in another folder",
      path_.string(), short_list(changes)));
}

void Checkpoint::write(const Json& state) {
  using namespace std::chrono_literals;
  const Clock::time_point before = Clock::now();
  request_.cluster->on_first([&] {
    // The state may be too large to copy. As the last key, it replaces a null of one byte.
    std::string text = to_cbor({{"release", STEMCROWN_VERSION},
                                {"inputs", inputs_},
                                {"defaults", defaults_},
                                {"state", nullptr}});
    text.pop_back();
    Json::to_cbor(state, text);
    text.insert(0, first_line(kCheckpointFormat, text) + '\n');
    write_atomically(path_, text, /*sync=*/true);
  });
  const Clock::time_point now = Clock::now();
  due_ =
      now + std::max<Clock::duration>(std::clamp<Clock::duration>((now - start_) / 10, 200ms, 60s),
                                      50 * (now - before));
}

}  // namespace stemcrown
