#include <bit>

#include "brownian_tree.hpp"
#include "clade_stretch.hpp"
#include "stemcrown/moves/common.hpp"
#include "stemcrown/moves/moves.hpp"
#include "variance_kernels.hpp"

namespace stemcrown::moves {
namespace {

// Each costs a pass over the tree, and the root is the slowest node mainly in a small one.
int root_steps(const Tree& tree) { return std::clamp(60 / tree.tip_count(), 1, 4); }

// The share of a change in the best-fitting mean rate that it follows: less if its prior is tight.
double give_of(const ParameterSpec& rate) {
  constexpr double kUsualWidth = 0.2;  // Of the fit, in the log.
  if (!rate.is_free()) return 0;
  const double width = std::log(rate.quantile(0.84) / rate.quantile(0.16));
  return std::isfinite(width) ? 1 / (1 + square(kUsualWidth / width)) : 1;
}

constexpr std::array kStretches{Stretch::kScale, Stretch::kBend};

// Clades of about one size share a tuner.
int size_class(int tips) { return static_cast<int>(std::bit_width(static_cast<unsigned>(tips))); }

double work_of_stretches(const DatingModel& dating) {
  const Tree& tree = dating.tree();
  const double pass = 14.0 * dating.group_count() * tree.node_count();
  double work = 0;
  for (const int v : tree.internal_nodes()) {
    for (const Stretch kind : kStretches)
      work += chance_of_stretch(tree, v, kind) * (dating.age_work(tree.tips_below(v)) + pass);
  }
  return work;
}

// The nodes' rates would pin a mixed clock's parameters, and the root's age. So they are integrated
// out while those move, and then drawn anew. They also pin the ages of large clades, which move
// here too when a free topology rules out the Hamiltonian move.
class InheritedRates final : public Move {
 public:
  InheritedRates(const MixedClock& clock, const TreePrior& prior,
                 std::vector<VarianceKernel> kernels, bool stretches, double work)
      : Move("inherited_rates", work),
        clock_(clock),
        prior_(prior),
        kernels_(std::move(kernels)),
        rates_(clock),
        give_(give_of(clock.rate().spec())),
        stretches_(stretches) {
    covers(clock);
    const int classes = stretches ? size_class(clock.tree().tip_count()) : 0;
    tuners().assign(root_tuner() + 1 + kStretches.size() * classes, {.scale = 0.3});
  }

  void run(Step& step) override {
    State& state = step.state();
    std::vector<BrownianTree::Fit> fits(clock_.group_count());
    rates_.read(state);
    for (int g = 0; g < clock_.group_count(); ++g) fits[g] = rates_.fit(state, g);
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      const double log_hastings = kernels_[k].write(step, step.jump(tuners()[k]));
      decide(step, kernels_[k].groups, log_hastings, tuners()[k], fits);
    }
    for (int i = 0; i < root_steps(clock_.tree()); ++i) step_root(step, fits);
    if (stretches_) stretch_clades(step, fits);
    if (clock_.rate().can_move()) step_rates(step, fits);
    rates_.redraw(state, step.rng());
    step.decide_exact();
  }

 private:
  std::size_t root_tuner() const { return kernels_.size() + clock_.group_count(); }

  // Each mean rate moves along with the one that fits best.
  bool decide(Step& step, std::array<int, 2> groups, double log_ratio, Tuner& tuner,
              std::vector<BrownianTree::Fit>& fits) {
    State& state = step.state();
    const Parameter& rate = clock_.rate();
    std::vector<BrownianTree::Fit> proposed = fits;
    for (int g = groups[0]; g < groups[1]; ++g) {
      BrownianTree::Fit& fit = proposed[g] = rates_.fit(state, g);
      if (give_ > 0) {
        const double shift = give_ * (fit.best() - fits[g].best());
        state.set(rate.part(g), rate.get(state, g) * std::exp(shift));
        fit = fit.after(shift);
        log_ratio += shift;
      }
      log_ratio += fit.constant - fits[g].constant;
    }
    if (!step.learn(tuner, std::isfinite(log_ratio) ? step.decide_exact(log_ratio) : step.reject()))
      return false;
    fits = std::move(proposed);
    return true;
  }

  void step_root(Step& step, std::vector<BrownianTree::Fit>& fits) {
    State& state = step.state();
    const TimeTree& dated = prior_.time_tree();
    const int root = dated.tree().root();
    if (!dated.has_own_age(root) || !dated.can_move(state, root)) return;
    Tuner& tuner = tuners()[root_tuner()];
    const AgeProposal proposal = propose_age(prior_, state, root, step.jump(tuner));
    dated.set_age(state, root, proposal.age);
    rates_.read(state);
    if (!decide(step, {0, clock_.group_count()}, proposal.log_hastings, tuner, fits))
      rates_.read(state);
  }

  void stretch_clades(Step& step, std::vector<BrownianTree::Fit>& fits) {
    State& state = step.state();
    const TimeTree& dated = prior_.time_tree();
    for (const int v : dated.tree().internal_nodes()) {
      std::size_t place =
          root_tuner() + kStretches.size() * (size_class(dated.tree().tips_below(v)) - 1);
      for (const Stretch kind : kStretches) {
        Tuner& tuner = tuners()[++place];
        if (draw_uniform(step.rng()) >= chance_of_stretch(dated.tree(), v, kind)) continue;
        const double log_jacobian = stretch(dated, state, v, kind, step.jump(tuner));
        if (state.changes().empty()) continue;  // All its ages are fixed.
        if (!dated.in_order(state, v)) {
          step.learn(tuner, step.reject());
          continue;
        }
        rates_.read(state);
        decide(step, {0, clock_.group_count()}, log_jacobian, tuner, fits);
      }
    }
    rates_.read(state);
  }

  // The fits hold for any mean rate, so these steps need no pass over the tree.
  void step_rates(Step& step, std::span<const BrownianTree::Fit> fits) {
    constexpr int kSteps = 3;
    const Parameter& rate = clock_.rate();
    State& state = step.state();
    std::vector<double> fitted(fits.size());
    for (int g = 0; g < rate.size(); ++g) fitted[g] = state.get(rate.part(g));
    for (int i = 0; i < kSteps * rate.size(); ++i) {
      Tuner& tuner = tuners()[kernels_.size() + i % rate.size()];
      double log_ratio = rate.perturb(state, i % rate.size(), step.jump(tuner), step.rng());
      for (const State::Change& change : state.changes()) {
        const int g = rate.part_of(change.variable);
        log_ratio += fits[g].at(std::log(rate.get(state, g) / fitted[g])) -
                     fits[g].at(std::log(change.before / fitted[g]));
      }
      step.learn(tuner, step.decide_exact(log_ratio));
    }
  }

  const MixedClock& clock_;
  const TreePrior& prior_;
  std::vector<VarianceKernel> kernels_;
  IntegratedRates rates_;
  double give_;
  bool stretches_;
};

}  // namespace

std::unique_ptr<Move> inherited_rates(Model& model) {
  const auto* clock = model.find<MixedClock>();
  if (clock == nullptr) return nullptr;
  std::vector<VarianceKernel> kernels = variance_kernels(*clock);
  double passes = (5.0 + 2 * root_steps(clock->tree())) * clock->group_count();
  for (const VarianceKernel& kernel : kernels) passes += kernel.groups[1] - kernel.groups[0];
  double work = passes * (kProposalWork + 9.0 * clock->tree().node_count());
  const DatingModel dating(model);
  const bool stretches =
      dating.free_topology() != nullptr && !dating.has_fossils() && !dating.has_strict_data();
  if (stretches) work += work_of_stretches(dating);
  return std::make_unique<InheritedRates>(*clock, *dating.prior, std::move(kernels), stretches,
                                          work);
}

}  // namespace stemcrown::moves
