#include <map>
#include <set>

#include "stemcrown/core/error.hpp"
#include "stemcrown/traits/fit.hpp"
#include "stemcrown/traits/shift_search.hpp"
#include "stemcrown/traits/tails.hpp"
#include "traits/rate_places.hpp"

namespace stemcrown::traits {
namespace {

constexpr int kFruitlessShifts = 3;
// Each further shift must pass a test at this level, divided among the places where it could be.
constexpr double kRateShiftLevel = 0.04;

// Such a fit has run to the end of its range, where the likelihood still grows.
void refuse_if_boundless(const Model& model) {
  constexpr double kWidestFactor = 5e6;
  for (const Model::Regime& regime : model.regimes) {
    const double factor = regime.sigma2(0, 0) / model.regimes[0].sigma2(0, 0);
    if (std::max(factor, 1 / factor) < kWidestFactor) continue;
    throw InputError(
        "the rates of two parts of the tree differ millions of times over. If a trait is a "
        "category, leave it out of traits.columns; if it spans orders of magnitude, take its log");
  }
}

class RateSearch {
 public:
  RateSearch(const Phylogeny& phylogeny, const Data& data)
      : phylogeny_(phylogeny), tree_(*phylogeny.tree), data_(data) {}

  ShiftPath run(int most) {
    best_.assign(1, fit({}));
    threshold_ = chi_square_with_tail(kRateShiftLevel / std::max(1, places(best_[0]).size()), 1);
    unshifted_ = fit_family(phylogeny_, judge_of({}), data_).best;
    noisy_ = true;
    const Solution noisy = refit_family(phylogeny_, judge_of({}), data_, {unshifted_.model}).best;
    noisy_ = noisy.log_likelihood > unshifted_.log_likelihood + kPlainNoiseGain;
    if (noisy_) unshifted_ = noisy;
    // Fast clades in a slow tree can pass for slow clades in a fast one, and no small step leads
    // from one reading to the other. So each is also built up on its own.
    Candidate faster = best_[0];
    Candidate slower = best_[0];
    while (std::ssize(best_) <= std::min(most, path().selected() + kFruitlessShifts)) {
      phylogeny_.pulse({"shifts tried", std::ssize(best_) - 1,
                        std::min(most, path().selected() + kFruitlessShifts)});
      const Candidate larger = grow(best_.back());
      if (larger.shifts.empty()) break;
      best_.push_back(larger);
      waiting_.insert(larger.shifts.size());
      offer(faster = grow(faster, RateChange::kFaster));
      offer(slower = grow(slower, RateChange::kSlower));
      revisit();
    }
    refuse_if_boundless(best_[path().selected()].model);
    return path();
  }

 private:
  /// By default, what is left when there is no place for a shift.
  struct Candidate {
    std::vector<int> shifts{};
    double log_likelihood = -kInfinity;
    Model model{};
  };

  Family family_of(const std::vector<int>& shifts) const {
    return {.painting =
                Painting(regimes_below(tree_, shifts), std::vector<std::string>(shifts.size() + 1)),
            .rates_differ = !shifts.empty()};
  }

  // A pull or noise makes young clades look fast, so sets are judged with them. Without REML, the
  // root's fitted value would pass for a slow rate around it, once for each trait.
  Family judge_of(const std::vector<int>& shifts) const {
    Family family = family_of(shifts);
    family.kind = Model::Kind::kOu;
    family.restricted = true;
    family.estimates_error = family.error_follows_rate = noisy_;
    return family;
  }

  double evidence(const Candidate& own) {
    const auto [known, is_new] = evidence_.try_emplace(own.shifts);
    if (!is_new || own.shifts.empty()) return known->second;
    Model pulled = own.model;
    pulled.error = unshifted_.model.error;
    for (Model::Regime& regime : pulled.regimes) regime.pull = unshifted_.model.regimes[0].pull;
    const Fit judged = refit_family(phylogeny_, judge_of(own.shifts), data_, {own.model, pulled});
    return known->second = 2 * (judged.best.log_likelihood - unshifted_.log_likelihood);
  }

  ShiftPath path() {
    ShiftPath found;
    for (const Candidate& own : best_) {
      const auto size = static_cast<double>(own.shifts.size());
      found.steps.push_back({.shifts = own.shifts,
                             .log_likelihood = own.log_likelihood,
                             .criterion = size * threshold_ - evidence(own),
                             .noisy = noisy_});
    }
    return found;
  }

  void offer(const Candidate& own) {
    const std::size_t size = own.shifts.size();
    if (size >= best_.size() || !(own.log_likelihood > best_[size].log_likelihood + 1e-4)) return;
    best_[size] = own;
    waiting_.insert(size);
  }

  // A later shift can show that an earlier one belongs elsewhere, or nowhere.
  void revisit() {
    while (!waiting_.empty()) {
      const Candidate from = best_[waiting_.extract(waiting_.begin()).value()];
      if (from.shifts.size() + 1 < best_.size()) offer(grow(from));
      for (const int v : from.shifts) {
        const Candidate& smaller = without(from, v);
        offer(smaller);
        offer(best_with(smaller, places(smaller).singles()));
      }
    }
  }

  const Candidate& fit(std::vector<int> shifts) {
    std::ranges::sort(shifts);
    if (const auto known = fitted_.find(shifts); known != fitted_.end()) return known->second;
    Solution best = fit_family(phylogeny_, family_of(shifts), data_).best;
    return fitted_[shifts] = {shifts, best.log_likelihood, std::move(best.model)};
  }

  const Candidate& without(const Candidate& from, int v) {
    std::vector<int> others = from.shifts;
    std::erase(others, v);
    return fit(others);
  }

  RatePlaces places(const Candidate& from, RateChange change = RateChange::kAny) const {
    return {phylogeny_, data_, from.shifts, from.model, change};
  }

  Candidate best_with(const Candidate& from, std::vector<std::vector<int>> additions) {
    Candidate best;
    for (std::vector<int>& shifts : additions) {
      shifts.insert(shifts.end(), from.shifts.begin(), from.shifts.end());
      if (const Candidate& own = fit(shifts); own.log_likelihood > best.log_likelihood) best = own;
    }
    return best;
  }

  // Adds a shift, or puts two in place of one whose clade holds them both.
  Candidate grow(const Candidate& from, RateChange change = RateChange::kAny) {
    if (from.model.regimes.empty()) return from;
    Candidate best = best_with(from, places(from, change).singles());
    for (const int v : from.shifts) {
      const Candidate& smaller = without(from, v);
      const Candidate split = best_with(smaller, places(smaller, change).pairs(v));
      if (split.log_likelihood > best.log_likelihood) best = split;
    }
    return best;
  }

  const Phylogeny& phylogeny_;
  const Tree& tree_;
  const Data& data_;
  std::vector<Candidate> best_;    // By size.
  std::set<std::size_t> waiting_;  // Sizes whose best set has not been revisited.
  std::map<std::vector<int>, Candidate> fitted_;
  std::map<std::vector<int>, double> evidence_;
  Solution unshifted_;  // With a pull.
  double threshold_ = 0;
  bool noisy_ = false;
};

}  // namespace

ShiftPath find_rate_shifts(const Phylogeny& phylogeny, const Data& data, int most) {
  return RateSearch(phylogeny, data).run(most);
}

}  // namespace stemcrown::traits
