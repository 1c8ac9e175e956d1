#include "config/config_parser.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>
#include <span>

#include "config/json_text.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

class ConfigBuilder final : public Json::json_sax_t {
 public:
  ConfigBuilder(Json& result, const std::string& source) : result_(result), source_(source) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    boost::to_lower(name);
    boost::trim(name);
    if (levels_.back().value.contains(name))
      throw InputError(fmt::format("{}: the key \"{}\" appears twice; keep one", place(), name));
    levels_.back().key = name;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // It may quote half a character.
    const auto what = Json::parse(dump_json(Json(error.what()))).get<std::string>();
    throw InputError(fmt::format(
        "{}: {}. A config is JSON: keys and text go in straight double quotes, a backslash is "
        "doubled, and a comma goes between items but not after the last",
        source_, what.substr(what.find("] ") + 2)));
  }

 private:
  struct Level {
    Json value;
    std::string key{};  // Of the value being read, in an object.
  };

  std::string place() const {
    std::string path;
    for (const auto& [value, key] : std::span(levels_).first(levels_.size() - 1))
      path += value.is_object() ? "." + key : fmt::format("[{}]", value.size());
    return path.empty() ? source_ : source_ + ": " + path.substr(path[0] == '.' ? 1 : 0);
  }

  bool add(Json value) {
    if (levels_.empty()) {
      result_ = std::move(value);
    } else if (auto& [container, key] = levels_.back(); container.is_object()) {
      container[key] = std::move(value);
    } else {
      container.push_back(std::move(value));
    }
    return true;
  }

  bool open(Json container) {
    constexpr std::size_t kMaxDepth = 50;
    if (levels_.size() == kMaxDepth) {
      throw InputError(
          fmt::format("{}: brackets are nested more than {} deep", source_, kMaxDepth));
    }
    levels_.push_back({std::move(container)});
    return true;
  }

  bool close() {
    Json whole = std::move(levels_.back().value);
    levels_.pop_back();
    return add(std::move(whole));
  }

  Json& result_;
  const std::string& source_;
  std::vector<Level> levels_;
};

}  // namespace

Json parse_config(const std::string& text, const std::string& source) {
  Json json;
  ConfigBuilder builder(json, source);
  Json::sax_parse(text, &builder, Json::input_format_t::json, true, /*ignore_comments=*/true);
  return json;
}

}  // namespace stemcrown
