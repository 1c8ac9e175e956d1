#include "traits/rate_places.hpp"

#include <Eigen/Cholesky>

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/traits/placements.hpp"

namespace stemcrown::traits {
namespace {

// A regime of a few tips that happen to be alike would get a rate of 0, and any likelihood.
constexpr int kLeastTips = 5;
constexpr std::size_t kPlacesOffered = 4;
constexpr std::size_t kPlacesPaired = 40;

}  // namespace

void RatePlaces::Tally::add(const Tally& other, int sign) {
  count += sign * other.count;
  squares += sign * other.squares;
  tips += sign * other.tips;
}

double RatePlaces::Tally::deviance() const {
  return tips >= kLeastTips && squares > 0 ? count * std::log(squares / count) : kInfinity;
}

RatePlaces::RatePlaces(const Phylogeny& phylogeny, const Data& data, const std::vector<int>& shifts,
                       const Model& model, RateChange change)
    : tree_(*phylogeny.tree),
      regimes_(regimes_below(tree_, shifts)),
      tops_{tree_.root()},
      tallies_(tree_.node_count()) {
  tops_.insert(tops_.end(), shifts.begin(), shifts.end());
  tally_contrasts(phylogeny, data, model);
  for (int v = tree_.tip_count(); v < tree_.root(); ++v) {
    const Tally& whole = tallies_[tops_[regimes_[v]]];
    const bool is_faster = tallies_[v].squares * whole.count > whole.squares * tallies_[v].count;
    if (phylogeny.lengths[v] == 0 ||
        change == (is_faster ? RateChange::kSlower : RateChange::kFaster))
      continue;
    if (const double own = score({v}); std::isfinite(own)) ranked_.emplace_back(own, v);
  }
  std::ranges::sort(ranked_);
}

void RatePlaces::tally_contrasts(const Phylogeny& phylogeny, const Data& data, const Model& model) {
  Matrix means = Matrix::Zero(data.values.cols(), tree_.node_count());
  std::vector<double> variances(tree_.node_count(), kInfinity);
  const Matrix scaled =
      model.regimes[0].sigma2.llt().matrixL().solve(Matrix(data.values.transpose()));
  for (int row = 0; row < scaled.cols(); ++row) {
    means.col(data.tips[row]) = scaled.col(row);
    variances[data.tips[row]] = 0;
    tallies_[data.tips[row]].tips = 1;
  }
  for (int v = 0; v <= tree_.root(); ++v) {
    if (!tree_.is_tip(v)) {
      auto [a, b] = tree_.children(v);
      if (variances[a] > variances[b]) std::swap(a, b);
      const bool both = variances[b] < kInfinity;
      const double weight = both ? variances[a] / (variances[a] + variances[b]) : 0;
      means.col(v) = means.col(a) + weight * (means.col(b) - means.col(a));
      variances[v] = variances[a] * (1 - weight);
      if (both)
        tallies_[v] = {1,
                       (means.col(a) - means.col(b)).squaredNorm() / (variances[a] + variances[b])};
      for (const int child : {a, b}) {
        if (regimes_[child] == regimes_[v]) tallies_[v].add(tallies_[child], 1);
      }
    }
    variances[v] += phylogeny.lengths[v] * model.regimes[regimes_[v]].sigma2(0, 0) /
                    model.regimes[0].sigma2(0, 0);
  }
}

double RatePlaces::score(std::initializer_list<int> nodes) const {
  Tally rest = tallies_[tops_[regimes_[*nodes.begin()]]];
  double change = -rest.deviance();
  for (const int v : nodes) {
    change += tallies_[v].deviance();
    rest.add(tallies_[v], -1);
  }
  return change + rest.deviance();
}

std::vector<std::vector<int>> RatePlaces::singles() const {
  std::vector<std::vector<int>> sets(std::min(kPlacesOffered, ranked_.size()));
  for (std::size_t i = 0; i < sets.size(); ++i) sets[i] = {ranked_[i].second};
  return sets;
}

std::vector<std::vector<int>> RatePlaces::pairs(int within) const {
  std::vector<int> seen;
  std::vector<std::tuple<double, int, int>> found;
  for (const auto& [alone, v] : ranked_) {
    if (regimes_[v] != regimes_[within] || !tree_.contains(within, v)) continue;
    for (const int w : seen) {
      if (tree_.contains(v, w) || tree_.contains(w, v)) continue;
      if (const double both = score({v, w}); std::isfinite(both)) found.emplace_back(both, v, w);
    }
    seen.push_back(v);
    if (seen.size() == kPlacesPaired) break;
  }
  std::ranges::sort(found);
  std::vector<std::vector<int>> sets(std::min(kPlacesOffered, found.size()));
  for (std::size_t i = 0; i < sets.size(); ++i) sets[i] = {get<1>(found[i]), get<2>(found[i])};
  return sets;
}

}  // namespace stemcrown::traits
