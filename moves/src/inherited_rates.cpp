#include "brownian_tree.hpp"
#include "stemcrown/moves/moves.hpp"
#include "variance_kernels.hpp"

namespace stemcrown::moves {
namespace {

// The nodes' rates would pin a mixed clock's parameters. So they are integrated out while those
// move, and then drawn anew.
class InheritedRates final : public Move {
 public:
  InheritedRates(const MixedClock& clock, std::vector<VarianceKernel> kernels, double work)
      : Move("inherited_rates", work),
        clock_(clock),
        kernels_(std::move(kernels)),
        nodes_(clock),
        sightings_(clock.group_count()) {
    covers(clock);
    tuners().assign(kernels_.size() + clock.group_count(), {.scale = 0.3});
  }

  void run(Step& step) override {
    State& state = step.state();
    std::vector<BrownianTree::Fit> fits;
    fits.reserve(sightings_.size());
    for (int g = 0; g < clock_.group_count(); ++g) {
      sightings_[g].clear();
      for (const double log_rate : clock_.log_rates(state, g))
        sightings_[g].push_back({log_rate, 0});
      fits.push_back(nodes_.integrate(state, g, sightings_[g]));
    }
    for (std::size_t k = 0; k < kernels_.size(); ++k) step_variances(step, k, fits);
    if (clock_.rate().can_move()) step_rates(step, fits);
    for (int g = 0; g < clock_.group_count(); ++g) {
      nodes_.integrate(state, g, sightings_[g]);
      clock_.set_node_rates(state, g, nodes_.descend([&](int, double mean, double sd) {
        return mean + sd * draw_normal(step.rng());
      }));
    }
    step.decide_exact();
  }

 private:
  void step_variances(Step& step, std::size_t k, std::vector<BrownianTree::Fit>& fits) {
    double log_ratio = kernels_[k].write(step, step.jump(tuners()[k]));
    std::vector<BrownianTree::Fit> proposed = fits;
    for (int g = kernels_[k].groups[0]; g < kernels_[k].groups[1]; ++g) {
      proposed[g] = nodes_.integrate(step.state(), g, sightings_[g]);
      log_ratio += proposed[g].constant - fits[g].constant;
    }
    if (step.learn(tuners()[k],
                   std::isfinite(log_ratio) ? step.decide_exact(log_ratio) : step.reject()))
      fits = std::move(proposed);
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
  std::vector<VarianceKernel> kernels_;
  BrownianTree nodes_;
  std::vector<std::vector<BrownianTree::Sighting>> sightings_;  // By group.
};

}  // namespace

std::unique_ptr<Move> inherited_rates(Model& model) {
  const auto* clock = model.find<MixedClock>();
  if (clock == nullptr) return nullptr;
  std::vector<VarianceKernel> kernels = variance_kernels(*clock);
  double passes = 5.0 * clock->group_count();
  for (const VarianceKernel& kernel : kernels) passes += kernel.groups[1] - kernel.groups[0];
  const double work = passes * (kProposalWork + 9.0 * clock->tree().node_count());
  return std::make_unique<InheritedRates>(*clock, std::move(kernels), work);
}

}  // namespace stemcrown::moves
