#include "strict_scale.hpp"

namespace stemcrown::moves {
namespace {

// About twice the standard deviation that a node's own calibrations give its log age.
double log_width(const CalibratedTree::SkeletonNode& node) {
  double width = node.lower > 0 ? 0.6 * std::log(node.upper / node.lower) : kInfinity;
  for (const DensityPtr& density : node.densities) {
    if (const double low = density->quantile(0.16); low > 0)
      width = std::min(width, std::log(density->quantile(0.84) / low));
  }
  return width;
}

// Ever larger sets of the most tightly calibrated nodes.
std::vector<std::vector<int>> tight_sets(const DatingModel& dating) {
  const TimeTree& dated = dating.prior->time_tree();
  std::vector<std::vector<int>> sets;
  if (!dating.has_strict_data() || dating.has_fossils()) return sets;
  for (const double widest : {0.05, 0.3}) {
    std::vector<int> nodes;
    for (const auto& node : dated.calibrated().skeleton()) {
      if (!node.is_fixed() && !dated.is_tied(node.node) && log_width(node) < widest)
        nodes.push_back(node.node);
    }
    if (nodes.size() > (sets.empty() ? 0 : sets.back().size())) sets.push_back(std::move(nodes));
  }
  return sets;
}

// Scales the rate at fixed ages, and then against all ages but those that a calibration pins.
// Where the data know little of a pinned node's depth, the whole time scale is as uncertain, and
// no other move could follow that.
class StrictScale final : public Move {
 public:
  StrictScale(const DatingModel& dating, std::vector<std::vector<int>> held)
      : Move("clock_scale", (1.0 + static_cast<double>(held.size())) *
                                (dating.likelihood_work() + 30.0 * dating.tree().tip_count())),
        dating_(dating),
        held_(std::move(held)) {
    tuners().assign(1 + held_.size(), {.scale = 0.2});
  }

  void run(Step& step) override {
    State& state = step.state();
    const TimeTree& dated = dating_.prior->time_tree();
    step.learn(tuners()[0], step.decide(dating_.clock->scale_rates(state, step.jump(tuners()[0]))));
    for (std::size_t k = 0; k < held_.size(); ++k) {
      const double jump = step.jump(tuners()[k + 1]);
      std::vector<double> ages;
      ages.reserve(held_[k].size());
      for (const int v : held_[k]) ages.push_back(dated.age(state, v));
      const double log_jacobian = scale_time(dating_, state, jump);
      for (std::size_t i = 0; i < ages.size(); ++i) dated.set_age(state, held_[k][i], ages[i]);
      // Each age that is put back takes its factor out of the Jacobian.
      step.learn(tuners()[k + 1],
                 step.decide(log_jacobian - jump * static_cast<double>(ages.size())));
    }
  }

  double need() const override { return static_cast<double>(1 + held_.size()); }

 private:
  DatingModel dating_;
  std::vector<std::vector<int>> held_;
};

}  // namespace

std::unique_ptr<Move> strict_scale(const DatingModel& dating) {
  if (!dating.clock->rate().spec().is_free()) return nullptr;
  return std::make_unique<StrictScale>(dating, tight_sets(dating));
}

}  // namespace stemcrown::moves
