#include "stemcrown/traits/factor.hpp"

#include <fmt/format.h>

#include <numeric>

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
      time_tree_(model.structure<TimeTree>()),
      is_stale_(time_tree_.tree().node_count()),
      phylogeny_(time_tree_.tree(), std::vector<double>(is_stale_.size())) {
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
  stored_size_ = stored_size({.regimes = {{traits::Matrix(size(), size())}}}, spec_->data);
  subtrees_ = model.state.add_cache(stored_size_ * (time_tree_.tree().tip_count() - 1));
  value_ = model.state.add_cache(1);
  if (!spec_->spread) return;
  branch_rates_.resize(time_tree_.tree().root());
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

double TraitLikelihood::local_work() const {
  return std::min(work(), 3000 + 200 * std::log(time_tree_.tree().node_count()) * square(size()));
}

double TraitLikelihood::log_density(const State& state) const {
  const Tree& tree = time_tree_.tree();
  std::vector<double> durations(tree.node_count());
  std::vector<double> branch_rates(scores_.size);
  for (int v = 0; v < tree.root(); ++v) durations[v] = time_tree_.duration(state, v);
  for (int v = 0; v < scores_.size; ++v) branch_rates[v] = branch_rate(state, v);
  traits::Model model = process(state);
  model.branch_rates = branch_rates;
  return log_likelihood(whiten({tree, std::move(durations)}, painting_, model, spec_->data));
}

double TraitLikelihood::refresh(State& state) {
  stale_.resize(time_tree_.tree().tip_count() - 1);
  std::iota(stale_.begin(), stale_.end(), time_tree_.tree().tip_count());
  return revisit(state);
}

std::optional<double> TraitLikelihood::update(State& state) {
  const Tree& tree = time_tree_.tree();
  const double before = state.get(value_);
  const auto is_local = [&](const State::Change& change) {
    return change.variable == time_tree_.ages().id || change.variable == scores_.id;
  };
  const auto is_parameter = [&](const State::Change& change) {
    return !is_local(change) && std::ranges::count(inputs(), change.variable, &Variable::id) > 0;
  };
  if (!std::isfinite(before) || std::ranges::any_of(state.changes(), is_parameter))
    return std::nullopt;
  stale_.clear();
  for (const State::Change& change : state.changes()) {
    if (!is_local(change)) continue;
    const bool is_above = change.variable == scores_.id || tree.is_tip(change.index);
    for (int v = is_above ? tree.parent(change.index) : change.index; v != kNoNode && !is_stale_[v];
         v = tree.parent(v)) {
      is_stale_[v] = true;
      stale_.push_back(v);
    }
  }
  for (const int v : stale_) is_stale_[v] = false;
  std::ranges::sort(stale_);
  return stale_.empty() ? 0 : revisit(state) - before;
}

double TraitLikelihood::revisit(State& state) {
  const Tree& tree = time_tree_.tree();
  for (const int v : stale_) {
    for (const int child : tree.children(v)) {
      phylogeny_.lengths[child] = time_tree_.duration(state, child);
      if (spread_ != nullptr) branch_rates_[child] = branch_rate(state, child);
    }
  }
  traits::Model model = process(state);
  model.branch_rates = branch_rates_;
  const auto start = [&](int v) { return (v - tree.tip_count()) * stored_size_; };
  const traits::SubtreeStore store{
      [&](int v) { return state.all(subtrees_).subspan(start(v), stored_size_); },
      [&](int v, std::span<const double> numbers) {
        for (int i = 0; i < stored_size_; ++i) state.set(subtrees_, start(v) + i, numbers[i]);
      }};
  const double value =
      log_likelihood(whiten_again(phylogeny_, painting_, model, spec_->data, stale_, store));
  state.set(value_, 0, value);
  return value;
}

traits::Model TraitLikelihood::process(const State& state) const {
  traits::Model model{.regimes = {{correlations(state)}}};
  traits::Model::Regime& regime = model.regimes[0];
  if (!errors_.empty()) model.error = traits::Matrix::Zero(size(), size());
  for (int i = 0; i < size(); ++i) {
    regime.sigma2.row(i) *= std::sqrt(per_time_[i]->get(state));
    regime.sigma2.col(i) *= std::sqrt(per_time_[i]->get(state));
    if (!errors_.empty()) model.error(i, i) = errors_[i]->get(state);
  }
  if (spec_->pull) {
    model.kind = traits::Model::Kind::kOu;
    regime.pull = traits::Matrix::Identity(size(), size()) * per_time_.back()->get(state);
    regime.target = 0;
  }
  return model;
}

double TraitLikelihood::log_likelihood(const traits::Whitened& whitened) const {
  std::vector<int> means(size());
  std::iota(means.begin(), means.end(), 0);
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
