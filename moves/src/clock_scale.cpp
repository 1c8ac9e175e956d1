#include <bit>

#include "rate_scores.hpp"
#include "stemcrown/moves/moves.hpp"
#include "strict_scale.hpp"
#include "variance_kernels.hpp"

namespace stemcrown::moves {
namespace {

// Moves the clock's parameters with the branch rates in tow. Where the data say little about single
// branches, moves at fixed rates alone would crawl.
class ClockScale final : public Move {
 public:
  ClockScale(const DatingModel& dating, std::vector<VarianceKernel> kernels, std::vector<int> stirs,
             double work)
      : Move("clock_scale", work),
        dating_(dating),
        kernels_(std::move(kernels)),
        stirs_(std::move(stirs)),
        held_(dating.group_count()),
        log_jacobians_(dating.group_count()) {
    tuners().assign(1 + kernels_.size() + stirs_.size() * dating.group_count(), {.scale = 0.2});
    // The runs so far, and then the evidence.
    memory().resize(1 + 2 * dating.group_count() * dating.tree().node_count());
  }

  void run(Step& step) override {
    State& state = step.state();
    const Parameter& rate = dating_.clock->rate();
    if (step.warming_up() && std::has_single_bit(static_cast<std::uint64_t>(++memory()[0])))
      std::ranges::copy(measure_evidence(dating_, state), memory().begin() + 1);
    const RateScores scores(*dating_.relaxed, std::span(memory()).subspan(1));
    for (int g = 0; g < dating_.group_count(); ++g) {
      held_[g].clear();
      log_jacobians_[g] = scores.get(state, g, held_[g]);
    }
    auto tuner = tuners().begin();
    if (rate.spec().is_free())
      decide(step, scores, {0, dating_.group_count()}, rate.scale(state, step.jump(*tuner)),
             *tuner);
    for (const VarianceKernel& kernel : kernels_) {
      ++tuner;
      decide(step, scores, kernel.groups, kernel.write(step, step.jump(*tuner)), *tuner);
    }
    for (const int count : stirs_) {
      for (int g = 0; g < dating_.group_count(); ++g) stir(step, scores, g, count, *++tuner);
    }
  }

  double least_share() const override {
    constexpr double kWithWeakData = 0.15;
    return lead() > 1.5 ? kWithWeakData : Move::least_share();
  }
  // On a huge tree, a variance that is near 0 would otherwise be the slowest quantity by far.
  double need() const override { return std::clamp(lead() / 10, 1.0, 8.0); }

 private:
  // At fixed rates, the log of their variance can move by about 3.4 / sqrt(branches), and only back
  // and forth until the rates change. This is how much larger this move's steps are.
  double lead() const {
    double largest = 0;
    for (const Tuner& tuner : std::span(tuners()).subspan(1, kernels_.size()))
      largest = std::max(largest, tuner.count > 0 ? tuner.scale : 0);
    return largest * std::sqrt(dating_.tree().root()) / 3.4;
  }

  // The rates follow from the scores, so their Jacobian is the ratio of their slopes in those.
  bool decide(Step& step, const RateScores& scores, std::array<int, 2> groups, double log_hastings,
              Tuner& tuner) {
    std::vector<double> proposed = log_jacobians_;
    for (int g = groups[0]; g < groups[1]; ++g) {
      proposed[g] = scores.set(step.state(), g, held_[g]);
      log_hastings += proposed[g] - log_jacobians_[g];
    }
    if (!step.learn(tuner, std::isfinite(log_hastings) ? step.decide(log_hastings) : step.reject()))
      return false;
    log_jacobians_ = std::move(proposed);
    return true;
  }

  // Inherited rates pin their neighbours, so they move slowly one at a time. This turns the first
  // scores towards fresh ones, which is reversible with respect to the standard normal.
  void stir(Step& step, const RateScores& scores, int group, int count, Tuner& tuner) {
    const double angle = std::atan(tuner.scale);
    const double keep = std::cos(angle);
    const double renew = std::sin(angle);
    const std::vector<double> before = held_[group];
    double log_hastings = 0;
    for (double& score : std::span(held_[group]).first(count)) {
      const double turned = keep * score + renew * draw_normal(step.rng());
      log_hastings += (square(turned) - square(score)) / 2;
      score = turned;
    }
    if (!decide(step, scores, {group, group + 1}, log_hastings, tuner)) held_[group] = before;
  }

  DatingModel dating_;
  std::vector<VarianceKernel> kernels_;
  std::vector<int> stirs_;                 // How many scores each turns.
  std::vector<std::vector<double>> held_;  // By group, and only within a run.
  std::vector<double> log_jacobians_;
};

}  // namespace

std::unique_ptr<Move> clock_scale(Model& model) {
  const DatingModel dating(model);
  if (dating.clock == nullptr) return nullptr;
  if (dating.relaxed == nullptr) return strict_scale(dating);
  std::vector<VarianceKernel> kernels = variance_kernels(*dating.relaxed);
  if (dating.group_count() > 1) add_group_kernels(dating.clock->rate(), kernels);
  const auto variances = dating.relaxed->variances(model.state, 0);
  const RateScores scores(*dating.relaxed, {});
  std::vector<int> stirs;
  if (variances && variances->brownian > 0) stirs.push_back(scores.inherited_count());
  // On a small tree, one evaluation can renew all the rates of a group, where a sweep takes dozens.
  constexpr int kFewScores = 150;
  if (dating.group_count() > 1 && scores.size() <= kFewScores &&
      std::ranges::count(stirs, scores.size()) == 0)
    stirs.push_back(scores.size());
  if (kernels.empty() && stirs.empty() && !dating.clock->rate().spec().is_free()) return nullptr;
  const double evaluation = dating.likelihood_work() + dating.age_work(dating.tree().tip_count());
  double groups = static_cast<double>(1 + stirs.size()) * dating.group_count();
  for (const VarianceKernel& kernel : kernels) groups += kernel.groups[1] - kernel.groups[0];
  const double work =
      groups * (evaluation / dating.group_count() + 50.0 * dating.tree().node_count());
  return std::make_unique<ClockScale>(dating, std::move(kernels), std::move(stirs), work);
}

}  // namespace stemcrown::moves
