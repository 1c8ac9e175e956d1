#include "stemcrown/traits/estimates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include <ranges>

#include "stemcrown/core/error.hpp"
#include "stemcrown/traits/tails.hpp"
#include "traits/transition.hpp"

namespace stemcrown::traits {
namespace {

std::string qualified(const std::string& name, std::vector<std::string> parts) {
  std::erase(parts, "");
  return parts.empty() ? name : fmt::format("{}({})", name, fmt::join(parts, ","));
}

// The parameters of the covariance. `error` holds the variance that remains at a given point
// of the chart, from the `degrees` of Profile::rate_degrees().
std::vector<Estimate> covariance_parameters(const Solution& solution, const Phylogeny& phylogeny,
                                            const Family& family, const Labels& labels,
                                            const Matrix& degrees) {
  const Model& model = solution.model;
  const int traits = model.traits();
  const auto trait = [&](int i) { return traits == 1 ? "" : labels.traits[i]; };
  std::vector<Estimate> found;
  for (int r = 0; r < family.painting.size(); ++r) {
    const auto& [rate, pull, target] = model.regimes[r];
    const bool scalar = !family.pull && family.pull_form == Family::Pull::kScalar;
    const bool full = family.pull ? !pull.isDiagonal(0) : family.pull_form == Family::Pull::kFull;
    for (int i = 0; i < traits; ++i) {
      for (int j = 0; j < traits; ++j) {
        if (j >= i && (r == 0 || family.rates_differ)) {
          found.push_back(
              {qualified("sigma2", {trait(i), i == j ? "" : trait(j),
                                    family.rates_differ ? family.painting.names[r] : ""}),
               rate(i, j), (rate(i, i) * rate(j, j) + square(rate(i, j))) / degrees(i, j)});
        }
        if (model.kind == Model::Kind::kBrownian || (r > 0 && !family.pulls_differ) ||
            (i != j && !full) || (i > 0 && scalar))
          continue;
        found.push_back({qualified("alpha", {scalar ? "" : trait(i), full ? trait(j) : "",
                                             family.pulls_differ ? family.painting.names[r] : ""}),
                         pull(i, j), 0});
      }
    }
  }
  if (family.estimates_lambda || family.lambda != 1) found.push_back({"lambda", model.lambda, 0});
  if (model.error.size() == 0) return found;
  // Heritability is the share of an individual's variance that evolved, at the height of the tree.
  const Branches branches(phylogeny, family.painting, model);
  std::vector<int> path{
      static_cast<int>(std::ranges::max_element(phylogeny.depths) - phylogeny.depths.begin())};
  while (path.back() != phylogeny.tree->root()) path.push_back(phylogeny.tree->parent(path.back()));
  Matrix evolved = Matrix::Zero(model.states(), model.states());
  for (const int v : std::views::reverse(path)) {
    const BranchMap branch = branches.map(v);
    evolved = Matrix(branch.carry * evolved) * Matrix(branch.carry.transpose()) + branch.noise;
  }
  for (int i = 0; i < traits; ++i) {
    found.push_back({qualified("error", {trait(i)}), model.error(i, i),
                     2 * square(model.error(i, i)) / degrees(i, i)});
    found.push_back({qualified("heritability", {trait(i)}),
                     evolved(i, i) / (evolved(i, i) + model.error(i, i)), 0});
  }
  return found;
}

using Describer = std::function<std::vector<Estimate>(const Solution&)>;

void blank_ridges(Fit& fit, const Profile& profile, const Ridges& ridges,
                  const Describer& describe) {
  constexpr double kStep = 1e-3;
  constexpr double kLeastSlope = 0.02;  // Of the steepest, on the scale of logs.
  Vector slopes = Vector::Zero(std::ssize(fit.estimates));
  const std::vector<Estimate> before = describe(profile.at(ridges.point));
  for (const auto& direction : ridges.directions.colwise()) {
    std::vector<double> moved = ridges.point;
    for (int i = 0; i < direction.size(); ++i) moved[i] += kStep * direction[i];
    const std::vector<Estimate> after = describe(profile.at(moved));
    for (int k = 0; k < slopes.size(); ++k)
      slopes[k] = std::fmax(slopes[k], std::abs(after[k].value / before[k].value - 1));
  }
  std::vector<std::string> names;
  for (int k = 0; k < slopes.size(); ++k) {
    if (slopes[k] < kLeastSlope * slopes.maxCoeff()) continue;
    fit.estimates[k].value = fit.estimates[k].error = std::nan("");
    names.push_back(fit.estimates[k].name);
  }
  fit.warnings.push_back(fmt::format(
      "{} {} on this tree: many values fit equally well, so none is given. Fix or remove one "
      "parameter",
      short_list(names), names.size() == 1 ? "cannot be estimated" : "cannot be told apart"));
}

// The observed information in the coordinates that are not at a bound, and the delta method.
void add_covariance_parameters(Fit& fit, const Profile& profile, const std::vector<double>& point,
                               const Ridges& ridges, const Describer& describe) {
  // With less information, a coordinate's standard error would be wider than its whole range.
  constexpr double kFlat = 1e-3;
  constexpr double kStep = 2e-3;
  const Box& box = profile.chart().box();
  std::vector<int> inner;
  for (int i = 0; i < std::ssize(point); ++i) {
    if (point[i] - box.lower[i] > kStep && box.upper[i] - point[i] > kStep) inner.push_back(i);
  }
  const auto count = std::ssize(inner);
  const auto moved = [&](int a, int b, double step) {
    std::vector<double> other = point;
    other[inner[a]] += step;
    if (a != b) other[inner[b]] += step;
    return profile.at(other);
  };
  fit.estimates = describe(fit.best);
  Matrix slopes(fit.estimates.size(), count);
  Matrix information(count, count);
  for (int a = 0; a < count; ++a) {
    for (int b = a; b >= 0; --b) {
      const Solution up = moved(a, b, kStep);
      const Solution down = moved(a, b, -kStep);
      const double bend =
          (2 * fit.best.log_likelihood - up.log_likelihood - down.log_likelihood) / square(kStep);
      information(a, b) = information(b, a) =
          a == b ? bend : (bend - information(a, a) - information(b, b)) / 2;
      if (a != b) continue;
      const std::vector<Estimate> high = describe(up);
      const std::vector<Estimate> low = describe(down);
      for (int k = 0; k < slopes.rows(); ++k)
        slopes(k, a) = (high[k].value - low[k].value) / (2 * kStep);
    }
  }
  const bool curved =
      ridges.count() == 0 &&
      (count == 0 ||
       std::isfinite(log_determinant(information - kFlat * Matrix::Identity(count, count))));
  const Matrix covariance = count == 0 ? information : inverse_of(information);
  for (int k = 0; k < slopes.rows(); ++k) {
    const Vector slope = slopes.row(k);
    const double variance = fit.estimates[k].error + slope.dot(covariance * slope);
    fit.estimates[k].error = curved && variance > 0 ? std::sqrt(variance) : std::nan("");
  }
  if (ridges.count() > 0) {
    blank_ridges(fit, profile, ridges, describe);
  } else if (!curved && fit.converged) {
    fit.warnings.emplace_back(
        "the likelihood is flat in some direction, so some parameters cannot be told apart: other "
        "values fit as well as those given, which have no standard errors");
  } else if (count < std::ssize(point)) {
    fit.remarks.emplace_back(
        "a parameter is at the edge of its range, so it has no standard error");
  }
}

}  // namespace

void add_estimates(Fit& fit, const Profile& profile, const std::vector<double>& point,
                   const Ridges& ridges, const Phylogeny& phylogeny, const Family& family,
                   const Labels& labels) {
  const Solution& best = fit.best;
  const int spare = best.whitened.count - best.rank;
  const Matrix degrees = profile.rate_degrees(point, best);
  if (degrees.hasNaN() && fit.converged) {
    fit.warnings.emplace_back(
        "so many cells are missing that the likelihood is flat in sigma2: other values fit as well "
        "as those given, which have no standard errors");
  } else if (!profile.separable() && degrees.rows() > Profile::kMostTraitsForInformation) {
    fit.remarks.emplace_back(
        "with so many traits, the standard errors of sigma2 count only the rows that have both "
        "traits of a pair, so they are approximate");
  }
  add_covariance_parameters(fit, profile, point, ridges, [&](const Solution& solution) {
    return covariance_parameters(solution, phylogeny, family, labels, degrees);
  });
  constexpr std::array kRoles{"root", "optimum", "drift", "root_velocity"};
  const std::vector<Block>& blocks = profile.chart().blocks();
  const int traits = best.model.traits();
  std::vector<std::string> lost;
  for (int i = 0; i < best.coefficients.size(); ++i) {
    const std::size_t block = i / traits;
    const std::string trait = traits == 1 ? "" : labels.traits[i % traits];
    const double error =
        best.covariance(i, i) > 0 ? std::sqrt(best.covariance(i, i)) : std::nan("");
    Estimate own{"", best.coefficients[i], error};
    if (block < blocks.size()) {
      const int regime = blocks[block].regime;
      own.name = qualified(kRoles[static_cast<int>(blocks[block].role)],
                           {trait, regime < 0 ? "" : family.painting.names[regime]});
    } else {
      own.name = qualified("coefficient", {trait, labels.predictors[block - blocks.size()]});
      own.p_value = f_tail(square(own.value / error), 1, spare);
    }
    if (std::ranges::count(best.aliased, i) > 0) {
      own.value = own.error = std::nan("");
      lost.push_back(own.name);
    }
    fit.estimates.push_back(own);
  }
  for (Estimate& own : fit.estimates) {
    if (!fit.converged) own.error = own.p_value = std::nan("");
  }
  if (!lost.empty())
    fit.remarks.push_back("the data cannot tell " + short_list(lost) +
                          " from the other means, which absorb it");
}

std::optional<FTest> test_predictors(const Fit& fit, int trait, int first, int count) {
  const Whitened& whitened = fit.best.whitened;
  if (whitened.data_columns != fit.best.model.traits()) return std::nullopt;
  std::vector<int> used(whitened.gram.rows() - whitened.data_columns);
  std::iota(used.begin(), used.end(), 0);
  const int blocks = fit.best.model.blocks;
  std::erase_if(used, [&](int column) {
    return column < blocks &&
           std::ranges::count(fit.best.aliased, column * whitened.data_columns) > 0;
  });
  const LeastSquares with(whitened, used);
  std::erase_if(used, [&](int column) {
    return column >= blocks + first && column < blocks + first + count;
  });
  const LeastSquares without(whitened, used);
  const int degrees = with.rank - without.rank;
  const int spare = whitened.count - with.rank;
  const double gain = std::max(0.0, without.residual(trait, trait) - with.residual(trait, trait));
  const double statistic = gain / degrees / (with.residual(trait, trait) / spare);
  return FTest{statistic, degrees, spare, f_tail(statistic, degrees, spare),
               gain / without.residual(trait, trait)};
}

}  // namespace stemcrown::traits
