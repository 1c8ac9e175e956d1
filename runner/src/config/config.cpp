#include "config/config.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "config/config_parser.hpp"
#include "config/plugins.hpp"
#include "stemcrown/io/text_file.hpp"

namespace stemcrown {
namespace {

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
  Json json = parse_config(text, path.string());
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
