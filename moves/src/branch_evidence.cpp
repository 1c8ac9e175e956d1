#include "branch_evidence.hpp"

namespace stemcrown::moves {
namespace {

// `visit` gets a partition's index, a piece of it, and the node that this has in focus.
template <typename Visit>
void sweep_pieces(const DatingModel& dating, State& state, const Visit& visit) {
  const std::vector<int> order = dating.tree().preorder();
  for (PartitionLikelihood* partition : dating.partitions) {
    partition->refresh(state);
    for (const auto& piece : partition->pieces()) {
      for (const int v : std::span(order).subspan(1)) {
        piece->focus(v);
        visit(partition->index(), *piece, v);
      }
      piece->finish_sweep();
    }
  }
  state.commit();
}

}  // namespace

std::vector<Trials> try_factors(const DatingModel& dating, State& state,
                                std::span<const Trials> factors) {
  std::vector<Trials> changes(factors.size());
  sweep_pieces(dating, state, [&](int partition, BranchLikelihood& piece, int v) {
    const double length = dating.clock->length(state, partition, v);
    for (const int k : {0, 1, 2}) changes[v][k] += piece.try_branch(length * factors[v][k]);
  });
  return changes;
}

std::vector<double> measure_evidence(const DatingModel& dating, State& state) {
  constexpr double kStep = 0.05;
  const RelaxedClock* relaxed = dating.relaxed;
  const std::size_t nodes = dating.tree().node_count();
  std::vector<BranchEvidence> evidence(std::max(1, dating.group_count()) * nodes);
  sweep_pieces(dating, state, [&](int partition, BranchLikelihood& piece, int v) {
    const int g = relaxed == nullptr ? 0 : relaxed->group_of(partition);
    const double length = dating.clock->length(state, partition, v);
    const double up = piece.try_branch(length * std::exp(kStep));
    const double down = piece.try_branch(length * std::exp(-kStep));
    const double gradient = (up - down) / (2 * kStep);
    // For a Poisson count, this is halfway between the curvature here and that at the maximum.
    const double precision = gradient / 2 - (up + down) / square(kStep);
    if (!std::isfinite(precision)) return;
    const double log_length = relaxed == nullptr ? std::log(dating.clock->length(state, 0, v))
                                                 : relaxed->log_length(state, g, v);
    BranchEvidence& branch = evidence[g * nodes + v];
    branch.precision += precision;
    branch.slope += gradient + precision * log_length;
  });
  std::vector<double> measured;
  measured.reserve(2 * evidence.size());
  for (const BranchEvidence& branch : evidence) {
    const BranchEvidence kept = branch.precision > 0 ? branch : BranchEvidence();
    measured.insert(measured.end(), {kept.precision, kept.slope});
  }
  return measured;
}

}  // namespace stemcrown::moves
