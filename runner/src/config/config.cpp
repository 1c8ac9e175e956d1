#include "config/config.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "config/json_text.hpp"
#include "config/plugins.hpp"
#include "stemcrown/io/text_file.hpp"

namespace stemcrown {
namespace {

// Builds the document as the library does, but keys lose their case, and a repeated key is an
// error instead of replacing the first in silence.
class ConfigReader : public nlohmann::detail::json_sax_dom_parser<Json> {
 public:
  ConfigReader(Json& result, std::string source)
      : json_sax_dom_parser(result), source_(std::move(source)) {}

  bool start_object(std::size_t size) { return open() && json_sax_dom_parser::start_object(size); }
  bool start_array(std::size_t size) { return open() && json_sax_dom_parser::start_array(size); }
  bool end_object() { return close() && json_sax_dom_parser::end_object(); }
  bool end_array() { return close() && json_sax_dom_parser::end_array(); }

  bool key(std::string& name) {
    boost::to_lower(name);
    boost::trim(name);
    if (!levels_.back().keys.insert(name).second) {
      throw InputError(fmt::format("{}: the key \"{}\" appears twice; keep one", place(), name));
    }
    levels_.back().step = "." + name;
    return json_sax_dom_parser::key(name);
  }

 private:
  struct Level {
    std::set<std::string> keys;
    std::string step;  // To the value being read: ".key" or "[index]".
    int children = 0;
  };

  std::string place() const {
    std::string path;
    for (std::size_t i = 0; i + 1 < levels_.size(); ++i) path += levels_[i].step;
    return path.empty() ? source_ : source_ + ": " + path.substr(path[0] == '.' ? 1 : 0);
  }

  bool open() {
    constexpr std::size_t kMaxDepth = 50;
    if (levels_.size() == kMaxDepth) {
      throw InputError(
          fmt::format("{}: brackets are nested more than {} deep", source_, kMaxDepth));
    }
    if (!levels_.empty() && levels_.back().keys.empty()) {
      levels_.back().step = fmt::format("[{}]", levels_.back().children++);
    }
    levels_.emplace_back();
    return true;
  }
  bool close() {
    levels_.pop_back();
    return true;
  }

  std::string source_;
  std::vector<Level> levels_;
};

Json read_json(const Request& request) {
  const std::filesystem::path& path = request.config;
  const std::string text = request.text ? *request.text : read_text(path);
  if (const auto first = text.find_first_not_of(" \t\n");
      first == std::string::npos || (text[first] != '{' && text[first] != '/')) {
    throw InputError(fmt::format(
        R"({}: this is not a config, which is a JSON object such as {{"tree": "my.nwk", ...}}. )"
        "See configs/minimal.json",
        path.string()));
  }
  Json json;
  try {
    ConfigReader reader(json, path.string());
    Json::sax_parse(text, &reader, Json::input_format_t::json, true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    // It may quote half a character.
    const auto what = Json::parse(dump_json(Json(error.what()))).get<std::string>();
    throw InputError(fmt::format(
        "{}: {}. A config is JSON: keys and text go in straight double quotes, a backslash is "
        "doubled, and a comma goes between items but not after the last",
        path.string(), what.substr(what.find("] ") + 2)));
  }
  const bool is_summary = json.is_object() && json.contains("version") && json.contains("config");
  return is_summary ? Json(json["config"]) : json;
}

}  // namespace

ConfigKeys general_keys() {
  using enum Option::Type;
  return {{
      {"plugins", kList, "Shared libraries that add components."},
      {"$schema", kText, "For editors: the file that `stemcrown schema` prints."},
      {"seed", kInteger, "Fixes every result. Random by default.", "", {0, 1.8446744073709552e19}},
      {"format", kInteger, "The version of this format.", std::to_string(kFormatVersion), {1}},
  }};
}

Config::Config(const Request& request, Registry registry, std::vector<Option> top_level,
               const ConfigOptions& options)
    : path_(request.config),
      registry_(std::make_shared<Registry>(std::move(registry))),
      top_level_(std::make_shared<std::vector<Option>>(std::move(top_level))),
      json_(std::make_unique<Json>(read_json(request))),
      defaults_{options.defaults, {}, {}},
      settings_(*json_, path_.string(), {}, &defaults_),
      context_(*registry_, path_.parent_path()) {
  if (settings_.has("format") && settings_["format"].number() > kFormatVersion) {
    settings_["format"].fail("this config is for a later release of Stemcrown; upgrade");
  }
  const auto validate = [&] { settings_.validate(*top_level_); };
  if (options.faults != nullptr && json_->is_object() && !options.faults->attempt(validate))
    drop_faulty_keys();
  validate();
  if (request.seed) {
    (*json_)["seed"] = *request.seed;
  } else if (!settings_.has("seed")) {
    const auto random = [](int) { return std::to_string(std::random_device()()); };
    (*json_)["seed"] =
        options.seed ? *options.seed : std::stoull(request.cluster->map(1, 1, random)[0]);
  }
  if (!settings_.has("plugins")) return;
  for (const Settings& plugin : settings_["plugins"].items())
    load_plugin(context_.path(plugin), *registry_);
}

Config::Config(const Config& other, const Json& json, Defaults::Values defaults)
    : path_(other.path_),
      registry_(other.registry_),
      top_level_(other.top_level_),
      json_(std::make_unique<Json>(json)),
      defaults_{std::move(defaults), {}, {}},
      settings_(*json_, path_.string(), {}, &defaults_),
      context_(*registry_, path_.parent_path()) {
  settings_.validate(*top_level_);
}

void Config::drop_faulty_keys() {
  Json kept = Json::object();
  for (const Option& option : *top_level_) {
    if (settings_.has(option.name) &&
        Problems().attempt([&] { settings_[option.name].check(option); })) {
      kept[option.name] = std::move(settings_[option.name].json());
    }
  }
  *json_ = std::move(kept);
}

Config::~Config() = default;

std::uint64_t Config::seed() const { return json_->at("seed").get<std::uint64_t>(); }

std::string Config::time_unit() const { return json_->value("time_unit", ""); }

Settings Config::section(const std::string& key, const std::vector<Option>& options) {
  settings_.fill(key, "{}");
  Settings object = settings_[key];
  object.validate(options);
  return object;
}

void Config::tell(Listener& listener) {
  for (const std::string& note : std::exchange(context_.notes, {})) listener.note(note);
  for (const std::string& warning : std::exchange(context_.warnings, {})) listener.warn(warning);
}

}  // namespace stemcrown
