#include "hessian/mode.hpp"

#include "hessian/climb.hpp"

namespace stemcrown {
namespace {

// In log-likelihood: a fifth of a standard error.
constexpr double kModeTolerance = 0.02;

// The lengths of the paths that the block's branches stand for.
std::vector<double> path_lengths(const Tree& tree, const BlockTree& block,
                                 std::span<const double> lengths) {
  const std::vector<double> depths = node_depths(tree, lengths);
  std::vector<double> paths;
  for (int v = 1; v <= block.branch_count(); ++v) {
    const int lower = block.nodes[v];
    const int upper = block.nodes[block.parents[v]];
    paths.push_back(depths[lower] + depths[upper] - 2 * depths[tree.common_ancestor(lower, upper)]);
  }
  return paths;
}

SubstitutionSpec fixed_spec(const SubstitutionParameters& parameters) {
  return {.base = parameters, .gamma_shape = {"gamma_shape", parameters.gamma_shape}};
}

Eigen::VectorXd point_of(const FitObjective& objective, const Tree& tree, const BlockTree& block,
                         const ModelMode& mode) {
  return objective.point_at(path_lengths(tree, block, mode.lengths), mode.parameters);
}

Eigen::MatrixXd model_derivatives(FitObjective& objective, const Eigen::VectorXd& point) {
  constexpr double kNudge = FitObjective::kNudge;
  constexpr double kHeld = -1e12;
  const int branches = objective.branch_count();
  Eigen::MatrixXd rows(objective.size() - branches, objective.size());
  if (rows.size() == 0) return rows;
  const auto gradient = [&](const Eigen::VectorXd& at) {
    return objective.derivatives(at, FitObjective::Order::kGradient).gradient;
  };
  const Eigen::VectorXd here = gradient(point);
  for (int i = branches; i < objective.size(); ++i) {
    rows.row(i - branches) =
        (gradient(point + kNudge * Eigen::VectorXd::Unit(objective.size(), i)) - here) / kNudge;
    if (std::min(point[i] - objective.lower()[i], objective.upper()[i] - point[i]) < kNudge)
      rows(i - branches, i) = kHeld;
  }
  return rows;
}

}  // namespace

ModelMode fit_mode(const SitePatterns& patterns, const SubstitutionSpec& spec,
                   const PartitionFit& from, const Pulse& pulse) {
  const BlockTree block(patterns);
  FitObjective objective(patterns, block, spec, FitObjective::Priors::kAdded);
  Climb climb(objective, objective.point_at(from.block.lengths, from.parameters), pulse);
  ModelMode mode;
  mode.converged = climb.run(kModeTolerance);
  // The priors' bounds may have moved the start.
  const double there = objective.value(climb.point()) - objective.log_prior(climb.point());
  mode.is_maximum = climb.stayed() && from.log_likelihood - there < kModeTolerance;
  mode.parameters = objective.parameters(climb.point());
  mode.lengths.resize(patterns.tree().node_count());
  for (int i = 0; i < block.branch_count(); ++i)
    mode.lengths[block.nodes[i + 1]] = climb.point()[i];
  return mode;
}

ModelMode fit_mode_at(const SitePatterns& patterns, const SubstitutionSpec& spec,
                      const ModelMode& start, const Pulse& pulse) {
  const BlockTree block(patterns);
  FitObjective objective(patterns, block, spec, FitObjective::Priors::kAdded);
  Climb climb(objective, point_of(objective, patterns.tree(), block, start), pulse);
  objective.hold_lengths(climb.point());
  const bool converged = climb.run(kModeTolerance);
  return {objective.parameters(climb.point()), start.lengths, converged};
}

std::vector<double> length_gradient(const SitePatterns& patterns, const ModelMode& at) {
  const BlockTree block(patterns);
  const SubstitutionSpec held = fixed_spec(at.parameters);
  FitObjective objective(patterns, block, held);
  const Eigen::VectorXd gradient = objective
                                       .derivatives(point_of(objective, patterns.tree(), block, at),
                                                    FitObjective::Order::kGradient)
                                       .gradient;
  return {gradient.begin(), gradient.end()};
}

PartitionFit fit_lengths(const SitePatterns& patterns, const ModelMode& mode,
                         std::span<const std::string> tip_names, const Pulse& pulse) {
  const BlockTree block(patterns);
  FitObjective objective(patterns, block, fixed_spec(mode.parameters));
  return Climb(objective, point_of(objective, patterns.tree(), block, mode), pulse)
      .finish(kModeTolerance, tip_names);
}

Eigen::MatrixXd model_rows(const SitePatterns& patterns, const SubstitutionSpec& spec,
                           const PartitionFit& fit) {
  const BlockTree block(patterns);
  SubstitutionSpec free = spec;
  free.base.frequencies = fit.parameters.frequencies;
  FitObjective objective(patterns, block, free, FitObjective::Priors::kAdded);
  return model_derivatives(objective, objective.point_at(fit.block.lengths, fit.parameters));
}

}  // namespace stemcrown
