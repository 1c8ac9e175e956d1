#include <Eigen/Cholesky>

#include "stemcrown/traits/fit.hpp"
#include "stemcrown/traits/shift_search.hpp"

namespace stemcrown::traits {
namespace {

// A regime of a few tips that happen to be alike would get a rate of 0, and any likelihood.
constexpr int kLeastContrasts = 4;

class RateSearch {
 public:
  RateSearch(const Phylogeny& phylogeny, const Data& data)
      : phylogeny_(phylogeny), tree_(*phylogeny.tree), data_(data) {}

  ShiftPath run(int most) {
    Candidate current = fit({});
    ShiftPath path;
    for (;;) {
      const auto size = static_cast<double>(current.shifts.size());
      const double tips = static_cast<double>(data_.tips.size());
      // BIC, and twice the log of the number of places for each shift.
      const double log_places =
          std::lgamma(tips) - std::lgamma(size + 1) - std::lgamma(tips - size);
      path.steps.push_back({current.shifts, current.log_likelihood,
                            size * std::log(tips) + 2 * (log_places - current.log_likelihood)});
      if (size >= most || size >= path.selected() + 2) return path;
      current = extend(current);
      if (current.shifts.empty()) return path;
      // A later shift can show that an earlier one belongs elsewhere.
      for (std::size_t i = 0; i + 1 < current.shifts.size(); ++i) {
        std::vector<int> others = current.shifts;
        others.erase(others.begin());
        const Candidate moved = extend(fit(others));
        if (moved.log_likelihood > current.log_likelihood - 1e-6) current = moved;
      }
    }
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

  Candidate fit(const std::vector<int>& shifts) const {
    const Family family{.painting = Painting(regimes_below(tree_, shifts),
                                             std::vector<std::string>(shifts.size() + 1)),
                        .rates_differ = true};
    Solution best = fit_family(phylogeny_, family, data_).best;
    return {shifts, best.log_likelihood, std::move(best.model)};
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
  Candidate extend(const Candidate& from) const {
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
      if (Candidate own = fit(shifts); own.log_likelihood > best.log_likelihood)
        best = std::move(own);
    }
    return best;
  }

  const Phylogeny& phylogeny_;
  const Tree& tree_;
  const Data& data_;
};

}  // namespace

ShiftPath find_rate_shifts(const Phylogeny& phylogeny, const Data& data, int most) {
  return RateSearch(phylogeny, data).run(most);
}

}  // namespace stemcrown::traits
