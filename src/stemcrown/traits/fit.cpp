#include "stemcrown/traits/fit.hpp"

#include "stemcrown/core/error.hpp"
#include "stemcrown/traits/estimates.hpp"

namespace stemcrown::traits {
namespace {

// The likelihood can have several peaks in the pull, so the whole range of that is scanned.
Maximum search(const Profile& profile, const Family& family, double height, double guessed_pull,
               const std::optional<Model>& simpler = {}) {
  constexpr int kScanPoints = 16;
  const FamilyChart& chart = profile.chart();
  const Box& box = chart.box();
  const Objective objective = [&](std::span<const double> point) {
    return profile.at(point).log_likelihood;
  };
  if (box.lower.size() == 1) {
    return maximise_on_line([&](double x) { return objective(std::array{x}); }, box.lower[0],
                            box.upper[0], kScanPoints);
  }
  std::vector<double> pulls{guessed_pull};
  if (family.kind != Model::Kind::kBrownian && !family.pull) {
    for (const double pull : {0.1, 1.0, 5.0, 25.0}) pulls.push_back(pull / height);
  }
  Maximum best{chart.start(guessed_pull)};
  if (simpler) best = maximise(objective, chart.locate(*simpler), box, 0.3, 1e-2);
  for (const double pull : pulls) {
    const Maximum found = maximise(objective, chart.start(pull), box, 0.5, 1e-2);
    if (found.value > best.value) best = found;
  }
  // The optimiser's model of a long valley can go stale, so it starts afresh until it gains no
  // more.
  constexpr int kMostRestarts = 8;
  double before = -kInfinity;
  for (int i = 0; i < kMostRestarts && best.value > before + 1e-7; ++i) {
    before = best.value;
    best = maximise(objective, best.at, box, 0.1, 1e-6);
  }
  return best;
}

// The rate and the pull of the nearest family that is quick to fit.
Model::Regime guess(const Phylogeny& phylogeny, const Family& family, const Data& data) {
  const auto traits = data.values.cols();
  Model::Regime rough{Matrix::Identity(traits, traits),
                      Matrix::Identity(traits, traits) / phylogeny.height};
  if (Profile::is_separable(family, data)) return rough;
  if (family.rate) return {*family.rate, rough.pull};
  const Family simple{.kind = family.kind,
                      .root = family.root,
                      .painting = family.painting,
                      .targets_differ = family.targets_differ};
  Data complete = data.complete();
  complete.errors = {};
  if (complete.values.rows() > 2 * traits) {
    const Profile profile(phylogeny, simple, complete, rough.rate);
    const Solution solution =
        profile.at(search(profile, simple, phylogeny.height, rough.pull(0, 0)).at);
    if (std::isfinite(solution.log_likelihood)) return solution.model.regimes[0];
  }
  for (int trait = 0; trait < traits; ++trait) {
    const auto column = data.values.col(trait);
    const double range =
        column.maxCoeff<Eigen::PropagateNumbers>() - column.minCoeff<Eigen::PropagateNumbers>();
    rough.rate(trait, trait) =
        square(range / 4) /
        std::pow(phylogeny.height, family.kind == Model::Kind::kIntegratedOu ? 3 : 1);
  }
  return rough;
}

// The best model of the family with one extension fewer. A fit that also starts there is no worse.
std::optional<Model> fit_simpler(const Phylogeny& phylogeny, Family family, const Data& data) {
  const bool has_pull = family.kind != Model::Kind::kBrownian && !family.pull;
  if (family.estimates_error && (has_pull || data.values.cols() > 1)) {
    family.estimates_error = false;
  } else if (has_pull && family.pull_form != Family::Pull::kScalar && data.values.cols() > 1) {
    family.pull_form =
        family.pull_form == Family::Pull::kFull ? Family::Pull::kDiagonal : Family::Pull::kScalar;
  } else if (has_pull && (family.rates_differ || family.pulls_differ)) {
    (family.pulls_differ ? family.pulls_differ : family.rates_differ) = false;
  } else {
    return std::nullopt;
  }
  std::optional<Model> model;
  Problems().attempt([&] { model = fit_family(phylogeny, family, data).best.model; });
  return model;
}

}  // namespace

double Fit::aicc() const {
  const int spare = observations - parameters - 1;
  return spare > 0 ? aic() + 2.0 * parameters * (parameters + 1) / spare : std::nan("");
}

Fit fit_family(const Phylogeny& phylogeny, const Family& family, const Data& data,
               const Labels* labels) {
  const Model::Regime typical = guess(phylogeny, family, data);
  const Profile profile(phylogeny, family, data, typical.rate);
  const std::vector<double> point = search(profile, family, phylogeny.height, typical.pull(0, 0),
                                           fit_simpler(phylogeny, family, data))
                                        .at;
  Fit fit{profile.at(point), static_cast<int>(point.size()), static_cast<int>(data.values.rows())};
  if (!std::isfinite(fit.best.whitened.log_determinant)) {
    throw InputError(
        "the covariance of the data is singular. Either some measurements are no time apart, or "
        "from "
        "the root, and need \"error\": true, or a stationary root needs a stable alpha");
  }
  if (!std::isfinite(fit.best.log_likelihood) ||
      (!family.rate && fit.best.whitened.count <= fit.best.rank)) {
    throw InputError(
        "the traits have no variation left: there are too few tips, or one trait follows from the "
        "others; drop a trait or a term");
  }
  const auto traits = static_cast<int>(data.values.cols());
  fit.parameters +=
      profile.separable() ? traits * fit.best.rank + traits * (traits + 1) / 2 : fit.best.rank;
  if (profile.chart().ties_root()) {
    fit.parameters += traits;
    fit.remarks.emplace_back(
        "on a tree with level tips a free root cannot be told from the optima, so it is set to its "
        "optimum, but still counts as a parameter; \"root\": \"optimum\" fits as well with fewer");
  }
  if (labels != nullptr) add_estimates(fit, profile, point, phylogeny, family, *labels);
  return fit;
}

}  // namespace stemcrown::traits
