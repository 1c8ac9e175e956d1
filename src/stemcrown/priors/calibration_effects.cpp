#include "stemcrown/priors/calibration_effects.hpp"

#include <map>
#include <numeric>

#include "stemcrown/core/marginals.hpp"
#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

// Causes are given to two figures, so their priors can be rough.
constexpr double kRoughTolerance = 1e-4;
constexpr double kLeastCause = 0.01;
constexpr double kPiecesToExplain = 6e5;

// A distribution reduced to what comparing it needs.
struct Sketch {
  static constexpr int kSize = 39;
  std::array<double, kSize> quantiles;

  explicit Sketch(const AgeDistribution& distribution) : quantiles() {
    for (int i = 0; i < kSize; ++i) quantiles[i] = distribution.quantile((i + 1.0) / (kSize + 1));
  }

  // What turns `without` into this distribution.
  CalibrationEffect::Cause cause(int node, const AgeDistribution& without) const {
    double distance = 0;
    for (int i = 0; i < kSize && !without.fixed_age(); ++i) {
      distance = std::max(distance, std::abs(without.cdf(quantiles[i]) - (i + 1.0) / (kSize + 1)));
    }
    return {node, distance,
            distance < kLeastCause ? 0 : quantiles[kSize / 2] - without.quantile(0.5)};
  }
};

// How often an age would exceed the root's, if each were drawn as written.
double chance_above_root(const AgeDistribution& age, const CalibratedTree& written) {
  const AgeDistribution root = written.written_distribution(written.tree().root())
                                   .value_or(AgeDistribution(written.oldest_age()));
  double sum = 0;
  for (const double quantile : Sketch(age).quantiles) sum += root.cdf(quantile);
  return sum / Sketch::kSize;
}

// Visits the skeleton's marginals under the calibrations that `keep` accepts.
void visit_with(const CalibratedTree& written, const std::shared_ptr<const Diversification>& model,
                const std::function<bool(int)>& keep,
                const std::function<void(int, const AgeDistribution&)>& visit) {
  std::vector<Calibration> kept = written.calibrations();
  std::erase_if(kept, [&](const Calibration& c) { return !keep(c.node) && !c.structural; });
  const CalibratedTree reduced(written.tree(), std::move(kept), written.origin());
  for_each_marginal(ExactPrior(reduced, model, kRoughTolerance), Nodes::kSkeleton, visit);
}

}  // namespace

std::vector<CalibrationEffect> calibration_effects(const CalibratedTree& written,
                                                   const AveragedPrior& prior, int threads) {
  struct Slot {
    std::string description;
    std::optional<AgeDistribution> effective;
  };
  std::map<int, Slot, std::greater<>> slots;
  for (const Calibration& c : written.calibrations()) {
    std::string& text = slots[c.node].description;
    text += (text.empty() ? "" : " and ") + c.describe();
  }
  prior.for_each_marginal(Nodes::kSkeleton, threads, [&](int v, const auto& marginal) {
    if (const auto slot = slots.find(v); slot != slots.end())
      slot->second.effective = marginal.mixed();
  });
  std::vector<CalibrationEffect> effects;
  for (auto& [v, slot] : slots) {
    CalibrationEffect effect{v, std::move(slot.description), written.written_distribution(v),
                             std::move(*slot.effective)};
    if (effect.written && !effect.written->fixed_age()) {
      effect.outside = effect.effective.cdf(effect.written->quantile(0.025)) + 1 -
                       effect.effective.cdf(effect.written->quantile(0.975));
      effect.distance = cdf_distance(*effect.written, effect.effective);
    }
    effects.push_back(std::move(effect));
  }
  return effects;
}

void explain_effects(const CalibratedTree& written,
                     const std::shared_ptr<const Diversification>& model,
                     std::vector<CalibrationEffect>& effects, int threads) {
  const int root = written.tree().root();
  std::map<int, int> index_of;
  for (std::size_t i = 0; i < effects.size(); ++i) index_of[effects[i].node] = static_cast<int>(i);
  std::vector<std::optional<Sketch>> with_all(effects.size());
  const ExactPrior whole(written, model, kRoughTolerance);
  const double cost =
      3.0 * static_cast<double>(whole.piece_count()) + written.tree().node_count() / 20.0;
  const int count =
      std::min(static_cast<int>(effects.size()), static_cast<int>(kPiecesToExplain / cost));
  if (count == 0) return;
  for_each_marginal(whole, Nodes::kSkeleton, [&](int v, const AgeDistribution& distribution) {
    if (index_of.contains(v)) with_all[index_of[v]].emplace(distribution);
  });

  std::vector<int> suspects(effects.size());
  std::iota(suspects.begin(), suspects.end(), 0);
  std::stable_sort(suspects.begin(), suspects.end(),
                   [&](int a, int b) { return effects[a].distance > effects[b].distance; });
  std::vector<std::vector<std::pair<int, CalibrationEffect::Cause>>> found(count);
  parallel_for(count, threads, [&](int job) {
    const CalibrationEffect& suspect = effects[suspects[job]];
    const int node = suspect.node;
    // Without an origin, the root's calibration is part of the process and cannot be dropped.
    const auto is_needed = [&](int v) { return v == root && !written.origin(); };
    if (!is_needed(node)) {
      visit_with(
          written, model, [&](int v) { return v != node; },
          [&](int v, const AgeDistribution& without) {
            const auto other = index_of.find(v);
            if (v == node || other == index_of.end()) return;
            found[job].emplace_back(other->second, with_all[other->second]->cause(node, without));
          });
    }
    if (!suspect.written) return;
    visit_with(
        written, model, [&](int v) { return v == node || is_needed(v); },
        [&](int v, const AgeDistribution& alone) {
          if (v != node) return;
          auto cause = Sketch(alone).cause(kNoNode, *suspect.written);
          if (is_needed(root) && node != root &&
              chance_above_root(*suspect.written, written) > cause.distance / 2) {
            cause.node = root;
          }
          found[job].emplace_back(suspects[job], cause);
        });
  });
  for (const auto& list : found) {
    for (const auto& [index, cause] : list) {
      if (cause.distance >= kLeastCause) effects[index].causes.push_back(cause);
    }
  }
  for (CalibrationEffect& effect : effects) {
    std::stable_sort(effect.causes.begin(), effect.causes.end(),
                     [](const auto& a, const auto& b) { return a.distance > b.distance; });
  }
}

}  // namespace stemcrown
