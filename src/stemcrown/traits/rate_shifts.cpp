#include <Eigen/Cholesky>
#include <map>
#include <set>

#include "stemcrown/core/error.hpp"
#include "stemcrown/traits/fit.hpp"
#include "stemcrown/traits/shift_search.hpp"

namespace stemcrown::traits {
namespace {

// A regime of a few tips that happen to be alike would get a rate of 0, and any likelihood.
constexpr int kLeastContrasts = 4;
constexpr int kFruitlessShifts = 3;

// Such a fit has run to the end of its range, where the likelihood still grows.
void refuse_if_boundless(const Model& model) {
  constexpr double kWidestFactor = 5e6;
  for (const Model::Regime& regime : model.regimes) {
    const double factor = regime.rate(0, 0) / model.regimes[0].rate(0, 0);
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
    while (std::ssize(best_) <= std::min(most, path().selected() + kFruitlessShifts)) {
      const Candidate larger = extend(best_.back());
      if (larger.shifts.empty()) break;
      best_.push_back(larger);
      revisit(best_.size() - 1);
    }
    refuse_if_boundless(best_[path().selected()].model);
    return path();
  }

 private:
  struct Candidate {
    std::vector<int> shifts{};
    double log_likelihood = -kInfinity;
    Model model{};
  };
  struct Tally {
    double count = 0;
    double squares = 0;

    double deviance(double traits) const { return traits * count * std::log(squares / count); }
  };

  ShiftPath path() const {
    const auto tips = static_cast<double>(data_.tips.size());
    ShiftPath found;
    for (const Candidate& own : best_) {
      const auto size = static_cast<double>(own.shifts.size());
      // BIC, and twice the log of the number of places for the shifts.
      const double log_places =
          std::lgamma(tips) - std::lgamma(size + 1) - std::lgamma(tips - size);
      found.steps.push_back({own.shifts, own.log_likelihood,
                             size * std::log(tips) + 2 * (log_places - own.log_likelihood)});
    }
    return found;
  }

  // A later shift can show that an earlier one belongs elsewhere, or nowhere.
  void revisit(std::size_t first) {
    std::set<std::size_t> waiting{first};
    const auto offer = [&](const Candidate& own) {
      const std::size_t size = own.shifts.size();
      if (size >= best_.size() || !(own.log_likelihood > best_[size].log_likelihood + 1e-4)) return;
      best_[size] = own;
      waiting.insert(size);
    };
    while (!waiting.empty()) {
      const Candidate from = best_[waiting.extract(waiting.begin()).value()];
      if (from.shifts.size() + 1 < best_.size()) offer(extend(from));
      for (const int v : from.shifts) {
        std::vector<int> others = from.shifts;
        std::erase(others, v);
        const Candidate smaller = fit(others);
        offer(smaller);
        offer(extend(smaller));
      }
    }
  }

  const Candidate& fit(std::vector<int> shifts) {
    std::ranges::sort(shifts);
    if (const auto known = fitted_.find(shifts); known != fitted_.end()) return known->second;
    const Family family{.painting = Painting(regimes_below(tree_, shifts),
                                             std::vector<std::string>(shifts.size() + 1)),
                        .rates_differ = true};
    Solution best = fit_family(phylogeny_, family, data_).best;
    return fitted_[shifts] = {shifts, best.log_likelihood, std::move(best.model)};
  }

  // For each node, the standardised contrasts at and below it that are in its regime.
  std::vector<Tally> tally_contrasts(const Model& model, const std::vector<int>& regimes) const {
    Matrix means = Matrix::Zero(data_.values.cols(), tree_.node_count());
    std::vector<double> variances(tree_.node_count(), kInfinity);
    const Matrix scaled =
        model.regimes[0].rate.llt().matrixL().solve(Matrix(data_.values.transpose()));
    for (int row = 0; row < scaled.cols(); ++row) {
      means.col(data_.tips[row]) = scaled.col(row);
      variances[data_.tips[row]] = 0;
    }
    std::vector<Tally> tallies(tree_.node_count());
    for (int v = 0; v <= tree_.root(); ++v) {
      if (!tree_.is_tip(v)) {
        auto [a, b] = tree_.children(v);
        if (variances[a] > variances[b]) std::swap(a, b);
        const bool both = variances[b] < kInfinity;
        const double weight = both ? variances[a] / (variances[a] + variances[b]) : 0;
        means.col(v) = means.col(a) + weight * (means.col(b) - means.col(a));
        variances[v] = variances[a] * (1 - weight);
        if (both)
          tallies[v] = {
              1, (means.col(a) - means.col(b)).squaredNorm() / (variances[a] + variances[b])};
        for (const int child : {a, b}) {
          if (regimes[child] == regimes[v])
            tallies[v] = {tallies[v].count + tallies[child].count,
                          tallies[v].squares + tallies[child].squares};
        }
      }
      variances[v] += phylogeny_.lengths[v] * model.regimes[regimes[v]].rate(0, 0) /
                      model.regimes[0].rate(0, 0);
    }
    return tallies;
  }

  // The contrasts rank all places at once, and the best few are then fitted exactly.
  Candidate extend(const Candidate& from) {
    constexpr std::size_t kFitted = 4;
    const std::vector<int> regimes = regimes_below(tree_, from.shifts);
    const std::vector<Tally> tallies = tally_contrasts(from.model, regimes);
    const auto traits = static_cast<double>(data_.values.cols());
    std::vector<std::pair<double, int>> places;
    for (int v = tree_.tip_count(); v < tree_.root(); ++v) {
      const Tally& whole = tallies[regimes[v] == 0 ? tree_.root() : from.shifts[regimes[v] - 1]];
      const Tally rest{whole.count - tallies[v].count, whole.squares - tallies[v].squares};
      if (std::min(tallies[v].count, rest.count) < kLeastContrasts || phylogeny_.lengths[v] == 0 ||
          !(tallies[v].squares > 0 && rest.squares > 0))
        continue;
      places.emplace_back(
          tallies[v].deviance(traits) + rest.deviance(traits) - whole.deviance(traits), v);
    }
    std::ranges::sort(places);
    Candidate best;
    for (const auto& [score, v] : std::span(places).first(std::min(kFitted, places.size()))) {
      std::vector<int> shifts = from.shifts;
      shifts.push_back(v);
      if (const Candidate& own = fit(shifts); own.log_likelihood > best.log_likelihood) best = own;
    }
    return best;
  }

  const Phylogeny& phylogeny_;
  const Tree& tree_;
  const Data& data_;
  std::vector<Candidate> best_;  // By size.
  std::map<std::vector<int>, Candidate> fitted_;
};

}  // namespace

ShiftPath find_rate_shifts(const Phylogeny& phylogeny, const Data& data, int most) {
  return RateSearch(phylogeny, data).run(most);
}

}  // namespace stemcrown::traits
