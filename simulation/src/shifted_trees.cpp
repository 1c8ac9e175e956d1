#include "stemcrown/simulation/shifted_trees.hpp"

#include <algorithm>
#include <numeric>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/fossilized.hpp"

namespace stemcrown {
namespace {

// A row of tips, held as the ages of the common ancestors of neighbours. Under every process these
// are independent, with the distribution function F, and the row ends at the first that is too old.
class TipRow {
 public:
  TipRow(const TreeRecipe& recipe, Rng& rng) : recipe_(recipe), rng_(rng) {}

  // False if this try gave no acceptable tree.
  bool grow() {
    ages_.clear();
    marked_.assign(recipe_.shifts.size(), 0);
    ++work_;
    if (!extend(ages_, *recipe_.process, recipe_.start, recipe_.max_tips)) return false;
    if (recipe_.from_root) {
      ages_.push_back(recipe_.start);
      if (!extend(ages_, *recipe_.process, recipe_.start, recipe_.max_tips)) return false;
    }
    if (tips() < recipe_.min_tips) return false;
    std::vector<int> order(recipe_.shifts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int i) { return recipe_.shifts[i].age; });
    return std::ranges::all_of(order, [&](int i) { return shift(i); }) &&
           recipe_.tips.value_or(tips()) == tips();
  }

  ShiftedTree tree() const {
    std::vector<int> numbering;
    ShiftedTree made{join_neighbours(ages_, &numbering), {}};
    for (std::size_t i = 0; i < marked_.size(); ++i) {
      int v = numbering[marked_[i]];
      while (made.dated.ages[made.dated.tree.parent(v)] < recipe_.shifts[i].age)
        v = made.dated.tree.parent(v);
      made.shifted.push_back(v);
    }
    return made;
  }

  double work() const { return work_; }

 private:
  int tips() const { return static_cast<int>(ages_.size()) + 1; }

  bool extend(std::vector<double>& ages, const Diversification& process, double top,
              int most_tips) {
    const double log_top = process.log_cumulative(top);
    for (double level = 0; (level = -draw_exponential(rng_)) < log_top; ++work_) {
      if (std::ssize(ages) + 1 >= most_tips) return false;
      ages.push_back(std::min(process.age_at(level), std::nextafter(top, 0.0)));
    }
    return true;
  }

  bool shift(int index) {
    const auto& [age, process] = recipe_.shifts[index];
    std::vector<int> starts{0};  // The first tip of each lineage of that age.
    for (int i = 0; i < std::ssize(ages_); ++i) {
      if (ages_[i] > age) starts.push_back(i + 1);
    }
    if (starts.size() < 2) return false;
    const int lineage = draw_index(rng_, static_cast<int>(starts.size()));
    starts.push_back(tips());
    const int first = marked_[index] = starts[lineage];
    if (!process) return true;
    const int old_size = starts[lineage + 1] - first - 1;
    std::vector<double> clade;
    if (!extend(clade, *process, age, kMaxTips - tips() + old_size + 1)) return false;
    ages_.insert(ages_.erase(ages_.begin() + first, ages_.begin() + first + old_size),
                 clade.begin(), clade.end());
    for (int& tip : marked_) tip += tip > first ? static_cast<int>(clade.size()) - old_size : 0;
    return true;
  }

  const TreeRecipe& recipe_;
  Rng& rng_;
  std::vector<double> ages_;
  std::vector<int> marked_;  // The first tip below each shift.
  double work_ = 0;
};

// Fossils do not lie in a row of independent ages, so the process is run until it suits.
std::optional<DatedTree> grow_with_fossils(const TreeRecipe& recipe, Rng& rng, const Pulse& pulse) {
  constexpr double kMostEvents = 1e8;
  if (recipe.from_root || !recipe.shifts.empty())
    throw InputError("a tree with fossils is simulated from an origin, and without shifts");
  for (double events = 0; events < kMostEvents;) {
    pulse();
    Survivors found = simulate_process(recipe.process->fossilized()->epochs(), recipe.start, rng);
    if (found.tips >= recipe.min_tips && found.tips <= recipe.max_tips &&
        recipe.tips.value_or(found.tips) == found.tips)
      return std::move(found.dated);
    events += found.splits + 10;
  }
  return std::nullopt;
}

}  // namespace

ShiftedTree simulate_tree(const TreeRecipe& recipe, Rng& rng, const Pulse& pulse) {
  if (recipe.process->fossilized() != nullptr) {
    if (std::optional<DatedTree> dated = grow_with_fossils(recipe, rng, pulse))
      return {std::move(*dated), {}};
    throw InputError(
        "these rates hardly ever give a tree of the wanted size, fossils included; change the "
        "rates, the origin or the number of tips");
  }
  if (recipe.tips && recipe.shifts.empty()) {
    return {(recipe.from_root ? simulate_tree_from_root : simulate_tree_from_origin)(
                *recipe.process, *recipe.tips, recipe.start, rng),
            {}};
  }
  constexpr double kMostWork = 1e8;
  for (TipRow row(recipe, rng); row.work() < kMostWork;) {
    pulse();
    if (row.grow()) return row.tree();
  }
  throw InputError(
      std::string(
          "these rates hardly ever give a tree of the wanted size, from min_tips to max_tips") +
      (recipe.shifts.empty() ? "" : ", with two lineages at each shift") +
      "; change the rates, the ages or the number of tips");
}

DatedTree reshuffle_tree(std::span<const double> internal_ages, Rng& rng, std::vector<int>* image) {
  const auto count = static_cast<int>(internal_ages.size());
  std::vector<int> places(count);
  std::iota(places.begin(), places.end(), 0);
  for (int i = count - 1; i > 0; --i) std::swap(places[i], places[draw_index(rng, i + 1)]);
  std::vector<double> row(count);
  for (int i = 0; i < count; ++i) row[places[i]] = internal_ages[i];
  std::vector<int> numbering;
  DatedTree dated = join_neighbours(row, &numbering);
  for (int& place : places) place = numbering[count + 1 + place];
  if (image != nullptr) *image = std::move(places);
  return dated;
}

}  // namespace stemcrown
