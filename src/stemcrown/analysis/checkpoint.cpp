#include "stemcrown/analysis/checkpoint.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "stemcrown/analysis/json_text.hpp"
#include "stemcrown/io/text_file.hpp"
#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {
namespace {

constexpr int kCheckpointFormat = 1;

std::uint32_t checksum_of(std::string_view bytes) {
  boost::crc_32_type checksum;
  checksum.process_bytes(bytes.data(), bytes.size());
  return checksum.checksum();
}

std::string first_line(int format, std::string_view body) {
  return fmt::format("stemcrown checkpoint {} {:08x}", format, checksum_of(body));
}

Json read_checkpoint(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  std::getline(file, line);
  const std::string body(std::istreambuf_iterator<char>(file), {});
  if (line == first_line(kCheckpointFormat, body)) {
    Json content = Json::from_cbor(body, true, /*allow_exceptions=*/false);
    if (content.contains("inputs") && content.contains("state")) return content;
  }
  std::string word;
  int format = 0;
  std::istringstream(line) >> word >> word >> format;
  if (format > kCheckpointFormat) {
    throw InputError(path.string() + " is from a later release of Stemcrown; upgrade to resume it");
  }
  throw InputError(path.string() + " is damaged; put back a copy, or start anew in another folder");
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
      const std::uint32_t checksum = !is_regular_file(path) ? 0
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

}  // namespace

Checkpoint::Checkpoint(const Request& request, const ResultFolder& folder)
    : request_(request), path_(folder / ResultFolder::kCheckpoint) {
  if (!folder.resumes()) return;
  Json content = read_checkpoint(path_);
  earlier_inputs_ = std::move(content["inputs"]);
  earlier_state_ = std::move(content["state"]);
}

std::optional<std::uint64_t> Checkpoint::seed() const {
  if (!earlier_inputs_.contains("/seed")) return std::nullopt;
  return earlier_inputs_["/seed"].get<std::uint64_t>();
}

void Checkpoint::match(const std::string& command, Config& config,
                       const std::vector<std::string>& free) {
  inputs_ = {{"/command", command}};
  const Json all = describe_inputs(config);
  for (const auto& item : all.items()) {
    const auto frees = [&](const std::string& start) { return item.key().starts_with(start); };
    if (std::ranges::none_of(free, frees)) inputs_[item.key()] = item.value();
  }
  if (earlier_inputs_.is_null()) return;
  Json either = inputs_;
  either.update(earlier_inputs_);
  std::vector<std::string> changes;
  for (const auto& item : either.items()) {
    const Json before = earlier_inputs_.value(item.key(), Json());
    const Json now = inputs_.value(item.key(), Json());
    if (same_input(before, now)) continue;
    const auto shown = [](const Json& value) {
      return value.is_null() ? "absent" : dump_json(value);
    };
    changes.push_back(fmt::format("{} was {} and is {}",
                                  boost::replace_all_copy(item.key().substr(1), "/", "."),
                                  shown(before), shown(now)));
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
    const std::string body = to_cbor({{"inputs", inputs_}, {"state", state}});
    write_atomically(path_, first_line(kCheckpointFormat, body) + '\n' + body, /*sync=*/true);
  });
  const Clock::time_point now = Clock::now();
  due_ =
      now + std::max<Clock::duration>(std::clamp<Clock::duration>((now - start_) / 10, 200ms, 60s),
                                      50 * (now - before));
}

}  // namespace stemcrown
