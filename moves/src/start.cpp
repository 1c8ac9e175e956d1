#include "branch_evidence.hpp"
#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/moves/moves.hpp"

namespace stemcrown::moves {

// Each pass takes every length most of the way to its own best. Going all the way would overshoot
// where the data know only the sum of several.
void fit_lengths_to_data(Model& model) {
  constexpr int kPasses = 6;
  constexpr double kDamping = 0.65;
  constexpr double kLongestStep = 1.5;
  const DatingModel dating(model);
  if (dating.relaxed == nullptr || dating.partitions.empty()) return;
  const RelaxedClock& clock = *dating.relaxed;
  const Tree& tree = dating.tree();
  State& state = model.state;
  const State drawn = state;
  for (int pass = 0; pass < kPasses; ++pass) {
    const std::vector<double> evidence = measure_evidence(dating, state);
    for (int g = 0; g < clock.group_count(); ++g) {
      for (int v = 0; v < tree.root(); ++v) {
        if (repeats_root_branch(tree, v)) continue;
        const double now = clock.log_length(state, g, v);
        const double best =
            evidence_at(evidence, tree, g, v).best_log_length(now, clock.log_length(drawn, g, v));
        clock.set_log_length(
            state, g, v, now + std::clamp(kDamping * (best - now), -kLongestStep, kLongestStep));
      }
    }
  }
  state.commit();
}

}  // namespace stemcrown::moves
