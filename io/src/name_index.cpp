#include "stemcrown/io/name_index.hpp"

#include <algorithm>
#include <utility>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

std::string loose_name_key(std::string_view name) {
  std::string key(name);
  std::replace(key.begin(), key.end(), ' ', '_');
  return key;
}

}  // namespace

NameIndex::NameIndex(std::vector<std::string> names) : names_(std::move(names)) {
  exact_.reserve(names_.size());
  for (int i = 0; i < std::ssize(names_); ++i) {
    if (names_[i].empty() || !exact_.emplace(names_[i], i).second) continue;
    if (names_[i].find_first_of(" _") == std::string::npos) continue;
    const auto [entry, is_new] = loose_.emplace(loose_name_key(names_[i]), i);
    if (!is_new) entry->second.reset();
  }
}

std::optional<int> NameIndex::find(std::string_view name) const {
  if (const auto entry = exact_.find(std::string(name)); entry != exact_.end()) {
    return entry->second;
  }
  const auto entry = loose_.find(loose_name_key(name));
  return entry == loose_.end() ? std::nullopt : entry->second;
}

std::string NameIndex::suggest(std::string_view name) const {
  if (name.empty()) return {};
  if (std::string nearest = nearest_word(name, names_); !nearest.empty()) return nearest;
  // One of the two may carry a description or an accession number after the name.
  const std::string key = loose_name_key(name) + '_';
  for (const std::string& candidate : names_) {
    const std::string other = loose_name_key(candidate) + '_';
    if (!candidate.empty() && (other.starts_with(key) || key.starts_with(other))) return candidate;
  }
  return {};
}

}  // namespace stemcrown
