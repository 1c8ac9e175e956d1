#include "branch_evidence.hpp"

namespace stemcrown::moves {

std::vector<double> measure_evidence(const DatingModel& dating, State& state) {
  constexpr double kStep = 0.05;
  const RelaxedClock* relaxed = dating.relaxed;
  const std::vector<int> order = dating.tree().preorder();
  std::vector<BranchEvidence> evidence(std::max(1, dating.group_count()) * order.size());
  for (PartitionLikelihood* partition : dating.partitions) {
    partition->refresh(state);
    const int g = relaxed == nullptr ? 0 : relaxed->group_of(partition->index());
    for (const auto& piece : partition->pieces()) {
      for (const int v : std::span(order).subspan(1)) {
        piece->focus(v);
        const double length = dating.clock->length(state, partition->index(), v);
        const double up = piece->try_branch(length * std::exp(kStep));
        const double down = piece->try_branch(length * std::exp(-kStep));
        const double gradient = (up - down) / (2 * kStep);
        // For a Poisson count, this is halfway between the curvature here and that at the maximum.
        const double precision = gradient / 2 - (up + down) / square(kStep);
        if (!std::isfinite(precision)) continue;
        const double log_length = relaxed == nullptr ? std::log(dating.clock->length(state, 0, v))
                                                     : relaxed->log_length(state, g, v);
        BranchEvidence& branch = evidence[g * order.size() + v];
        branch.precision += precision;
        branch.slope += gradient + precision * log_length;
      }
      piece->finish_sweep();
    }
  }
  state.commit();
  std::vector<double> measured;
  measured.reserve(2 * evidence.size());
  for (const BranchEvidence& branch : evidence) {
    const BranchEvidence kept = branch.precision > 0 ? branch : BranchEvidence();
    measured.insert(measured.end(), {kept.precision, kept.slope});
  }
  return measured;
}

}  // namespace stemcrown::moves
