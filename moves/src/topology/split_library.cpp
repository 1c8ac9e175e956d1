#include "topology/split_library.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "stemcrown/core/random.hpp"

namespace stemcrown::moves {
namespace {

// Any sum of tips' keys then has the bits of a finite double, in which the memory holds it.
constexpr int kKeyBits = 62;

CladeKey key_in(double field) { return std::bit_cast<CladeKey>(field); }

void add_moments(double* to, const double* from) {
  if (from[0] == 0) return;
  const double share = from[0] / (to[0] + from[0]);
  const double gap = from[1] - to[1];
  to[2] += from[2] + gap * gap * to[0] * share;
  to[1] += gap * share;
  to[0] += from[0];
}

}  // namespace

void find_clade_keys(const Tree& tree, std::vector<CladeKey>& keys) {
  if (keys.empty()) {
    keys.resize(tree.node_count());
    Rng rng = make_rng(0);
    for (int v = 0; v < tree.tip_count(); ++v)
      keys[v] = (rng() >> (64 - kKeyBits)) / tree.tip_count();
  }
  for (const int v : tree.internal_nodes()) keys[v] = keys[tree.left(v)] + keys[tree.right(v)];
}

CladeKey SplitLibrary::Split::clade() const { return key_in(record_[kClade]); }
CladeKey SplitLibrary::Split::first() const { return key_in(record_[kFirst]); }

SplitLibrary::SplitLibrary(std::vector<double>& memory, std::size_t offset, int numbers,
                           std::size_t capacity)
    : memory_(memory), offset_(offset), width_(kNumbers + kMoments * numbers), capacity_(capacity) {
  memory_.resize(offset_ + 1);
}

SplitLibrary::Shelf SplitLibrary::find(CladeKey clade) const {
  const auto clade_of = [&](std::size_t i) { return key_in(record(i)[kClade]); };
  const auto places = std::views::iota(std::size_t{0}, size());
  Shelf shelf;
  shelf.end = shelf.begin = std::ranges::lower_bound(places, clade, {}, clade_of) - places.begin();
  for (; shelf.end < size() && clade_of(shelf.end) == clade; ++shelf.end)
    shelf.weight += record(shelf.end)[kWeight];
  return shelf;
}

void SplitLibrary::note(CladeKey clade, CladeKey first, std::span<const double> numbers) {
  if (memory_.size() - start_of_notes() >= 2 * capacity_ * width_) {
    const std::vector<double> shorter = notes();
    memory_.resize(start_of_notes());
    memory_.insert(memory_.end(), shorter.begin(), shorter.end());
  }
  memory_.insert(memory_.end(), {std::bit_cast<double>(clade), std::bit_cast<double>(first), 0});
  for (const double x : numbers)
    memory_.insert(memory_.end(), {std::isnan(x) ? 0.0 : 1.0, std::isnan(x) ? 0 : x, 0});
}

std::vector<double> SplitLibrary::notes() const {
  return merged(std::span(memory_).subspan(start_of_notes()), 0);
}

void SplitLibrary::pool(std::span<const std::vector<double>> notes) {
  constexpr double kKept = 0.5;
  constexpr double kLeastCount = 3;
  std::vector<double> records(record(0), record(size()));
  for (std::size_t at = 0; at < records.size(); at += width_) {
    for (std::size_t i = at + kNumbers; i < at + width_; i += kMoments) {
      records[i] *= kKept;
      records[i + 2] *= kKept;
    }
  }
  for (const std::vector<double>& own : notes)
    records.insert(records.end(), own.begin(), own.end());
  records = merged(records, kLeastCount);
  // Warm-up may have given a peak of the posterior far less than its due.
  constexpr double kFlattening = 0.8;
  for (std::size_t at = 0; at < records.size(); at += width_)
    records[at + kWeight] = std::pow(records[at + kNumbers], kFlattening);
  memory_.resize(offset_);
  memory_.push_back(static_cast<double>(records.size()) / static_cast<double>(width_));
  memory_.insert(memory_.end(), records.begin(), records.end());
}

// One record for each split, in order. Beyond the capacity, the rarest are left out.
std::vector<double> SplitLibrary::merged(std::span<const double> records,
                                         double least_count) const {
  std::vector<std::tuple<CladeKey, CladeKey, std::size_t>> order;
  for (std::size_t at = 0; at < records.size(); at += width_)
    order.emplace_back(key_in(records[at + kClade]), key_in(records[at + kFirst]), at);
  std::ranges::sort(order);
  std::vector<double> sums;
  std::vector<double> counts;
  for (const auto& [clade, first, at] : order) {
    double* last = sums.empty() ? nullptr : &sums[sums.size() - width_];
    if (last != nullptr && key_in(last[kClade]) == clade && key_in(last[kFirst]) == first) {
      for (std::size_t i = kNumbers; i < width_; i += kMoments)
        add_moments(last + i, &records[at + i]);
      counts.back() = last[kNumbers];
    } else {
      sums.insert(sums.end(), &records[at], &records[at] + width_);
      counts.push_back(records[at + kNumbers]);
    }
  }
  if (counts.size() > capacity_) {
    const auto cut = counts.begin() + static_cast<std::ptrdiff_t>(capacity_);
    std::ranges::nth_element(counts, cut, std::greater());
    least_count = std::max(least_count, std::nextafter(*cut, 2 * *cut));
  }
  std::vector<double> kept;
  for (std::size_t at = 0; at < sums.size(); at += width_) {
    if (sums[at + kNumbers] >= least_count) kept.insert(kept.end(), &sums[at], &sums[at] + width_);
  }
  return kept;
}

}  // namespace stemcrown::moves
