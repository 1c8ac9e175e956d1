#include "stemcrown/mcmc/feature_flips.hpp"

#include <algorithm>
#include <iterator>

#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {

std::vector<std::uint64_t> FeatureFlips::features() const {
  std::vector<std::uint64_t> keys;
  if (model_.features) model_.features(keys);
  std::ranges::sort(keys);
  return keys;
}

void FeatureFlips::restart() {
  present_ = features();
  counts_.clear();
}

void FeatureFlips::observe(std::size_t move, double rounds) {
  std::vector<std::uint64_t> now = features();
  std::vector<std::uint64_t> flipped;
  std::ranges::set_symmetric_difference(present_, now, std::back_inserter(flipped));
  for (const std::uint64_t key : flipped) {
    Count& count = counts_[key];
    count.by_move.resize(model_.moves.size());
    ++count.by_move[move];
    count.rounds += std::ranges::binary_search(now, key) ? -rounds : rounds;
  }
  present_ = std::move(now);
}

std::vector<FeatureFlips::Count> FeatureFlips::counts(double rounds) const {
  std::vector<Count> all;
  for (const auto& [key, count] : counts_) {
    all.push_back(count);
    if (std::ranges::binary_search(present_, key)) all.back().rounds += rounds;
  }
  return all;
}

Json FeatureFlips::save() const {
  Json saved = Json::array();
  for (const auto& [key, count] : counts_)
    saved.push_back({key, count.rounds, store_numbers(count.by_move)});
  return saved;
}

void FeatureFlips::restore(const Json& saved) {
  restart();
  for (const Json& entry : saved)
    counts_[entry.at(0).get<std::uint64_t>()] = {entry.at(1), load_numbers(entry.at(2))};
}

}  // namespace stemcrown
