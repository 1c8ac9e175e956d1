#include "stemcrown/traits/fit.hpp"

#include "stemcrown/core/error.hpp"
#include "stemcrown/traits/estimates.hpp"

namespace stemcrown::traits {
namespace {

// The likelihood can have several peaks in the pull, so the search starts from all over its range.
std::vector<double> starting_pulls(const Family& family, double height, double guessed_pull) {
  std::vector<double> pulls{guessed_pull};
  if (family.kind != Model::Kind::kBrownian && !family.pull) {
    for (const double pull : {0.1, 1.0, 5.0, 25.0}) pulls.push_back(pull / height);
  }
  return pulls;
}

Maximum search(const Profile& profile, const std::vector<double>& pulls,
               const std::vector<Model>& starts = {}) {
  constexpr int kLeastScanPoints = 16;
  constexpr double kWidestScanStep = 0.7;
  const FamilyChart& chart = profile.chart();
  const Box& box = chart.box();
  double highest = -kInfinity;
  const Objective objective = [&](std::span<const double> point) {
    const double value = profile.at(point, highest).log_likelihood;
    highest = std::fmax(highest, value);
    return value;
  };
  if (box.lower.size() == 1) {
    const int points = std::max(kLeastScanPoints, static_cast<int>(box.upper[0] / kWidestScanStep));
    Maximum best = maximise_on_line([&](double x) { return objective(std::array{x}); },
                                    box.lower[0], box.upper[0], points);
    for (const Model& model : starts) {
      const std::vector<double> start = chart.locate(model);
      if (objective(start) > best.value + 1e-7) best = maximise(objective, start, box, 0.1, 1e-6);
    }
    return best;
  }
  Maximum best{pulls.empty() ? chart.locate(starts.at(0)) : chart.start(pulls[0])};
  const auto climb = [&](const std::vector<double>& start, double step) {
    const Maximum found = maximise(objective, start, box, step, 1e-2);
    if (found.value > best.value) best = found;
  };
  for (const Model& model : starts) climb(chart.locate(model), 0.3);
  for (const double pull : pulls) climb(chart.start(pull), 0.5);
  // The optimiser's model of a long valley can go stale, so it starts afresh until it gains no
  // more.
  constexpr int kMostRestarts = 8;
  double before = -kInfinity;
  for (int i = 0; i < kMostRestarts && best.value > before + 1e-7; ++i) {
    before = best.value;
    best = maximise(objective, best.at, box, 0.1, 1e-6);
  }
  best.converged = best.converged && best.value <= before + 1e-3;
  return best;
}

// The rate and the pull of the nearest family that is quick to fit.
Model::Regime guess(const Phylogeny& phylogeny, const Family& family, const Data& data) {
  const auto traits = data.values.cols();
  Model::Regime rough{Matrix::Identity(traits, traits),
                      Matrix::Identity(traits, traits) / phylogeny.height};
  if (Profile(phylogeny, family, data, rough).finds_rate()) return rough;
  if (family.sigma2) return {*family.sigma2, family.pull.value_or(rough.pull)};
  const Family simple{.kind = family.kind,
                      .root = family.root,
                      .painting = family.painting,
                      .targets_differ = family.targets_differ};
  Data complete = data.complete();
  complete.errors = {};
  if (complete.values.rows() > 2 * traits) {
    const Profile profile(phylogeny, simple, complete, rough);
    const Solution solution =
        profile.at(search(profile, starting_pulls(simple, phylogeny.height, rough.pull(0, 0))).at);
    if (std::isfinite(solution.log_likelihood)) {
      if (!family.estimates_error && family.error.size() == 0 && data.errors.size() == 0)
        return solution.model.regimes[0];
      // Errors between close tips pass for a vast rate, so only its correlations are of use.
      rough.sigma2 = solution.model.regimes[0].sigma2;
    }
  }
  for (int trait = 0; trait < traits; ++trait) {
    const auto column = data.values.col(trait);
    const double range =
        column.maxCoeff<Eigen::PropagateNumbers>() - column.minCoeff<Eigen::PropagateNumbers>();
    const double span =
        std::pow(phylogeny.height, family.kind == Model::Kind::kIntegratedOu ? 3 : 1);
    const double factor = range / 4 / std::sqrt(span * rough.sigma2(trait, trait));
    rough.sigma2.row(trait) *= factor;
    rough.sigma2.col(trait) *= factor;
  }
  return rough;
}

// The best models of families with one extension fewer. A fit that also starts there is no worse.
std::vector<Model> fit_simpler(const Phylogeny& phylogeny, Family family, const Data& data) {
  std::vector<Model> models;
  const auto add = [&](const Family& own) {
    Problems().attempt([&] { models.push_back(fit_family(phylogeny, own, data).best.model); });
  };
  const bool has_pull = family.kind != Model::Kind::kBrownian && !family.pull;
  if (family.estimates_error && (has_pull || data.values.cols() > 1)) {
    Family exact = family;
    exact.estimates_error = false;
    add(exact);
  }
  if (has_pull && family.pull_form != Family::Pull::kScalar && data.values.cols() > 1) {
    family.pull_form =
        family.pull_form == Family::Pull::kFull ? Family::Pull::kDiagonal : Family::Pull::kScalar;
    add(family);
  } else if (has_pull && (family.rates_differ || family.pulls_differ)) {
    (family.pulls_differ ? family.pulls_differ : family.rates_differ) = false;
    add(family);
  }
  return models;
}

Fit fit_at(const Profile& profile, const Maximum& found, const Family& family, const Data& data) {
  Fit fit{.best = profile.at(found.at),
          .observations = static_cast<int>(data.values.rows()),
          .converged = found.converged};
  fit.converged &= fit.best.converged;
  if (!std::isfinite(fit.best.whitened.log_determinant)) {
    throw SingularCovariance(
        "the covariance of the data is singular. Either some measurements are no time apart, or "
        "from the root, and need \"error\": true, or a stationary root needs a stable alpha");
  }
  if (!std::isfinite(fit.best.log_likelihood) && data.values.hasNaN() && profile.finds_rate()) {
    throw InputError(
        "the traits have no variation left: one follows from the others in the rows that have "
        "them all, as it must if those rows are fewer than the traits. Drop the traits with the "
        "most missing cells");
  }
  if (!std::isfinite(fit.best.log_likelihood) ||
      (!family.sigma2 && fit.best.whitened.count <= fit.best.rank)) {
    throw InputError(
        "the traits have no variation left: there are too few tips, or one trait follows from the "
        "others, the predictors or the regimes; drop a trait or a term");
  }
  const auto traits = static_cast<int>(data.values.cols());
  fit.covariance_parameters =
      static_cast<int>(found.at.size()) + (profile.finds_rate() ? traits * (traits + 1) / 2 : 0);
  fit.parameters = fit.covariance_parameters + fit.best.mean_count();
  if (profile.chart().ties_root()) {
    fit.parameters += traits;
    fit.remarks.emplace_back(
        "on a tree with level tips a free root cannot be told from the optima, so it is set to its "
        "optimum, but still counts as a parameter; \"root\": \"optimum\" fits as well with fewer");
  }
  if (!fit.converged) {
    fit.warnings.emplace_back(
        "its likelihood was still rising when the search ran out of steps, so this is not its best "
        "fit, and it has no standard errors or p-value; try a model with fewer parameters");
  }
  return fit;
}

}  // namespace

double Fit::aicc() const {
  const int spare = observations - parameters - 1;
  return spare > 0 ? aic() + 2.0 * parameters * (parameters + 1) / spare : std::nan("");
}

Fit fit_family(const Phylogeny& phylogeny, const Family& family, const Data& data,
               const Labels* labels, const std::vector<Model>& starts) {
  const Model::Regime typical = guess(phylogeny, family, data);
  const Profile profile(phylogeny, family, data, typical);
  std::vector<Model> all_starts = fit_simpler(phylogeny, family, data);
  all_starts.insert(all_starts.end(), starts.begin(), starts.end());
  const Maximum found =
      search(profile, starting_pulls(family, phylogeny.height, typical.pull(0, 0)), all_starts);
  Fit fit = fit_at(profile, found, family, data);
  if (labels == nullptr) return fit;
  const Ridges ridges = find_ridges(phylogeny, family, data, typical);
  fit.parameters -= ridges.count();
  fit.covariance_parameters -= ridges.count();
  add_estimates(fit, profile, found.at, ridges, phylogeny, family, *labels);
  return fit;
}

Fit refit_family(const Phylogeny& phylogeny, const Family& family, const Data& data,
                 const std::vector<Model>& starts) {
  const Profile profile(phylogeny, family, data, starts.at(0).regimes[0]);
  return fit_at(profile, search(profile, {}, starts), family, data);
}

}  // namespace stemcrown::traits
