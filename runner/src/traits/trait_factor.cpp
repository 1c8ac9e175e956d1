#include "traits/trait_factor.hpp"

#include <fmt/format.h>

#include "stemcrown/moves/common.hpp"
#include "stemcrown/priors/components.hpp"
#include "stemcrown/traits/least_squares.hpp"
#include "traits/trait_table.hpp"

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

// The traits' means have a flat prior, and are integrated out.
class TraitLikelihood final : public Factor {
 public:
  TraitLikelihood(Model& model, std::shared_ptr<const TraitFactorSpec> spec)
      : Factor("the likelihood of the traits", Role::kLikelihood),
        spec_(std::move(spec)),
        prior_(*model.find<TreePrior>()) {
    reads(prior_.ages());
    const auto add = [&](const ParameterSpec& prior) {
      const auto& parameter = model.add_factor<Parameter>(model, prior, Parameter::Owner::kOther);
      reads(parameter.part());
      return &parameter;
    };
    for (const ParameterSpec& prior : spec_->rates) per_time_.push_back(add(prior));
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
    scores_ = model.add_factor<BranchScores>(model, prior_.tree().root()).scores;
    reads(scores_);
    for (int v = 0; v < scores_.size; ++v) {
      model.columns.push_back({"trait_rate(" + spec_->branch_names[v] + ")",
                               [this, v](const State& state) { return branch_rate(state, v); }});
    }
  }

  Variable scores() const { return scores_; }
  const std::vector<const Parameter*>& per_time() const { return per_time_; }
  double work() const { return 3000 + 50.0 * prior_.tree().node_count() * square(size()); }

  double log_density(const State& state) const override {
    const Tree& tree = prior_.tree();
    std::vector<double> durations(tree.node_count());
    std::vector<double> branch_rates(scores_.size);
    for (int v = 0; v < tree.root(); ++v)
      durations[v] = state.get(prior_.ages(), tree.parent(v)) - state.get(prior_.ages(), v);
    for (int v = 0; v < scores_.size; ++v) branch_rates[v] = branch_rate(state, v);
    traits::GaussianModel model{.regimes = {{correlations(state)}}, .branch_rates = branch_rates};
    traits::GaussianModel::Regime& regime = model.regimes[0];
    if (!errors_.empty()) model.error = traits::Matrix::Zero(size(), size());
    std::vector<int> means(size());
    for (int i = 0; i < size(); ++i) {
      regime.rate.row(i) *= std::sqrt(per_time_[i]->get(state));
      regime.rate.col(i) *= std::sqrt(per_time_[i]->get(state));
      if (!errors_.empty()) model.error(i, i) = errors_[i]->get(state);
      means[i] = i;
    }
    if (spec_->pull) {
      model.kind = traits::GaussianModel::Kind::kOu;
      regime.pull = traits::Matrix::Identity(size(), size()) * per_time_.back()->get(state);
      regime.target = 0;
    }
    const traits::Whitened whitened =
        whiten({tree, std::move(durations)}, painting_, model, spec_->data);
    const traits::LeastSquares fit(whitened, means);
    const double value = -(whitened.log_determinant + fit.log_determinant + fit.residual(0, 0)) / 2;
    return std::isfinite(value) ? value : -kInfinity;
  }

 private:
  int size() const { return static_cast<int>(spec_->names.size()); }

  double branch_rate(const State& state, int v) const {
    const double spread = spread_->get(state);
    return std::exp(spread * (state.get(scores_, v) - spread / 2));
  }

  traits::Matrix correlations(const State& state) const {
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

  std::shared_ptr<const TraitFactorSpec> spec_;
  const TreePrior& prior_;
  traits::Painting painting_;
  std::vector<const Parameter*> per_time_;  // The traits' rates, and then any pull.
  std::vector<const Parameter*> errors_;
  std::vector<const Parameter*> partials_;
  const Parameter* spread_ = nullptr;
  Variable scores_;
};

// Moves each branch's rate, and then all ages against the traits' rates, which would otherwise pin
// them.
class TraitRates final : public Move {
 public:
  TraitRates(const Model& model, const TraitLikelihood& likelihood)
      : Move("trait_rates", likelihood.work() * (1 + likelihood.scores().size)),
        dating_(model),
        likelihood_(likelihood) {
    tuners().assign(likelihood.scores().size + 1, {.scale = 0.5});
  }

  void run(Step& step) override {
    State& state = step.state();
    const Variable scores = likelihood_.scores();
    for (int v = 0; v < scores.size; ++v) {
      state.set(scores, v, state.get(scores, v) + step.jump(tuners()[v]));
      step.learn(tuners()[v], step.decide(0));
    }
    const double jump = step.jump(tuners().back());
    double log_hastings = moves::scale_time(dating_, state, jump);
    for (const Parameter* rate : likelihood_.per_time())
      log_hastings += rate->can_move() ? rate->scale(state, -jump) : 0;
    step.learn(tuners().back(), step.decide(log_hastings));
  }

 private:
  moves::DatingModel dating_;
  const TraitLikelihood& likelihood_;
};

Installer build_trait_factor(Settings& settings, Context& context) {
  constexpr std::size_t kMostTraits = 10;
  const auto tree = context.shared<TreeInput>();
  const double time_scale = context.shared<CalibratedTree>()->time_scale();
  const TraitTable table(settings, *tree, context);
  if (table.names().size() > kMostTraits)
    settings["columns"].fail("a run takes at most 10 traits; use their principal axes");
  auto spec = std::make_shared<TraitFactorSpec>(TraitFactorSpec{table.data(), table.names()});
  const bool has_error =
      settings["error"].flag() || (table.has_replicates() && table.data().errors.size() == 0);
  spec->data.centre();
  for (int i = 0; i < spec->data.values.cols(); ++i) {
    const auto column = spec->data.values.col(i).array();
    const auto count = static_cast<double>(column.isFinite().count());
    const double variance = column.isNaN().select(0, column).square().sum() / count;
    const std::string suffix = "(" + spec->names[i] + ")";
    spec->rates.push_back(
        settings.has("sigma2")
            ? read_parameter(settings["sigma2"], context, "sigma2" + suffix)
            : ParameterSpec{"sigma2" + suffix, 0,
                            density::lognormal(std::log(variance / time_scale), 2)});
    if (has_error)
      spec->errors.push_back(
          {"trait_error" + suffix, 0, density::lognormal(std::log(variance / 10), 2)});
  }
  if (settings["process"].text() == "ou") {
    settings.fill("alpha", lognormal_json(1 / time_scale, 1.5));
    spec->pull = read_parameter(settings["alpha"], context, "alpha");
  } else if (settings.has("alpha")) {
    settings["alpha"].fail(R"(needs "process": "ou")");
  }
  if (settings["relaxed"].flag()) {
    settings.fill("spread", R"({"type": "exponential", "mean": 0.5})");
    spec->spread = read_parameter(settings["spread"], context, "trait_spread");
    for (int v = 0; v < tree->tree().root(); ++v)
      spec->branch_names.push_back(tree->default_name(v));
  } else if (settings.has("spread")) {
    settings["spread"].fail(R"(needs "relaxed": true)");
  }
  return [spec](Model& model) {
    add_trait_likelihood(model, spec);
    model.add_move(make_trait_move(model));
  };
}

}  // namespace

void add_trait_likelihood(Model& model, std::shared_ptr<const TraitFactorSpec> spec) {
  model.add_factor<TraitLikelihood>(model, std::move(spec));
}

std::unique_ptr<Move> make_trait_move(Model& model) {
  return std::make_unique<TraitRates>(model, *model.find_all<TraitLikelihood>().back());
}

void register_trait_factor(Registry& registry) {
  using enum Option::Type;
  std::vector<Option> options = trait_table_options();
  options.insert(
      options.end(),
      {
          {"process",
           kText,
           "Brownian motion, or OU from its optimum.",
           R"("bm")",
           {},
           {"bm", "ou"}},
          {"sigma2", kParameter,
           "Each trait's rate. By default lognormal, with median (its variance) / T and sdlog 2.",
           "", Option::kPositive},
          {"alpha", kParameter,
           "The pull of OU. By default lognormal, with median 1 / T and sdlog 1.5.", "",
           Option::kPositive},
          {"error", kFlag, "Whether to estimate a variance within tips.", "false"},
          {"relaxed", kFlag, "Whether each branch has a rate of its prior.", "false"},
          {"spread", kParameter,
           "The standard deviation of their logs. By default exponential, with mean 0.5.", "",
           Option::kPositive},
      });
  registry.add({"factor", "traits", "Continuous traits, whose evolution also informs the ages.",
                options, build_trait_factor});
}

}  // namespace stemcrown
