#include "stemcrown/traits/factor.hpp"

#include <fmt/format.h>

#include "stemcrown/traits/least_squares.hpp"

namespace stemcrown {
namespace {

// The relaxed random walk: branch v has the rate factor exp(spread * score_v - spread^2 / 2), whose
// mean is 1. Holding the standard normal scores lets the spread move freely.
class BranchScores final : public Factor {
 public:
  BranchScores(Model& model, int branches)
      : Factor("the prior of the traits' branch rates", Role::kPrior),
        scores(model.state.add_variable(branches, 0, "trait_rate_scores")) {
    reads(scores);
    for (int v = 0; v < branches; ++v) model.state.set(scores, v, draw_normal(model.rng));
  }

  double log_density(const State& state) const override {
    double sum = 0;
    for (const double score : state.all(scores)) sum -= square(score) / 2;
    return sum;
  }

  Variable scores;
};

}  // namespace

TraitLikelihood::TraitLikelihood(Model& model, std::shared_ptr<const TraitFactorSpec> spec)
    : Factor("the likelihood of the traits", Role::kLikelihood),
      spec_(std::move(spec)),
      time_tree_(model.structure<TimeTree>()) {
  reads(time_tree_.ages());
  const auto add = [&](const ParameterSpec& prior) {
    const auto& parameter = model.add_factor<Parameter>(model, prior, Parameter::Owner::kOther);
    reads(parameter.part());
    return &parameter;
  };
  for (const ParameterSpec& prior : spec_->sigma2) per_time_.push_back(add(prior));
  if (spec_->pull) per_time_.push_back(add(*spec_->pull));
  for (const ParameterSpec& prior : spec_->errors) errors_.push_back(add(prior));
  // These priors on the partial correlations make all correlation matrices equally likely.
  for (int i = 0; i < size(); ++i) {
    for (int j = 0; j < i; ++j) {
      const double shape = 1 + (size() - 2 - j) / 2.0;
      partials_.push_back(add({"trait_partial_correlation", 0, density::beta(shape, shape), 1}));
      model.columns.back() = {
          fmt::format("trait_correlation({},{})", spec_->names[j], spec_->names[i]),
          [this, i, j](const State& state) { return correlations(state)(i, j); }};
    }
  }
  if (!spec_->spread) return;
  spread_ = add(*spec_->spread);
  scores_ = model.add_factor<BranchScores>(model, time_tree_.tree().root()).scores;
  reads(scores_);
  for (int v = 0; v < scores_.size; ++v) {
    model.columns.push_back({"trait_rate(" + spec_->branch_names[v] + ")",
                             [this, v](const State& state) { return branch_rate(state, v); }});
  }
}

double TraitLikelihood::work() const {
  return 3000 + 50.0 * time_tree_.tree().node_count() * square(size());
}

double TraitLikelihood::log_density(const State& state) const {
  const Tree& tree = time_tree_.tree();
  std::vector<double> durations(tree.node_count());
  std::vector<double> branch_rates(scores_.size);
  for (int v = 0; v < tree.root(); ++v) durations[v] = time_tree_.duration(state, v);
  for (int v = 0; v < scores_.size; ++v) branch_rates[v] = branch_rate(state, v);
  traits::Model model{.regimes = {{correlations(state)}}, .branch_rates = branch_rates};
  traits::Model::Regime& regime = model.regimes[0];
  if (!errors_.empty()) model.error = traits::Matrix::Zero(size(), size());
  std::vector<int> means(size());
  for (int i = 0; i < size(); ++i) {
    regime.sigma2.row(i) *= std::sqrt(per_time_[i]->get(state));
    regime.sigma2.col(i) *= std::sqrt(per_time_[i]->get(state));
    if (!errors_.empty()) model.error(i, i) = errors_[i]->get(state);
    means[i] = i;
  }
  if (spec_->pull) {
    model.kind = traits::Model::Kind::kOu;
    regime.pull = traits::Matrix::Identity(size(), size()) * per_time_.back()->get(state);
    regime.target = 0;
  }
  const traits::Whitened whitened =
      whiten({tree, std::move(durations)}, painting_, model, spec_->data);
  const traits::LeastSquares fit(whitened, means);
  const double value = -(whitened.log_determinant + fit.log_determinant + fit.residual(0, 0)) / 2;
  return std::isfinite(value) ? value : -kInfinity;
}

double TraitLikelihood::branch_rate(const State& state, int v) const {
  const double spread = spread_->get(state);
  return std::exp(spread * (state.get(scores_, v) - spread / 2));
}

traits::Matrix TraitLikelihood::correlations(const State& state) const {
  traits::Matrix factor = traits::Matrix::Zero(size(), size());
  auto partial = partials_.begin();
  for (int i = 0; i < size(); ++i) {
    double left = 1;
    for (int j = 0; j < i; ++j) {
      factor(i, j) = (2 * (*partial++)->get(state) - 1) * std::sqrt(left);
      left -= square(factor(i, j));
    }
    factor(i, i) = std::sqrt(left);
  }
  return factor.lazyProduct(factor.transpose());
}

}  // namespace stemcrown
