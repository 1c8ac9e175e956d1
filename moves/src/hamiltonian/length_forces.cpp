#include "hamiltonian/length_forces.hpp"

#include "stemcrown/likelihoods/vector_math.hpp"

namespace stemcrown::moves {

LengthForces::LengthForces(const DatingModel& dating, const TreeGuide& guide, Team& team)
    : dating_(dating),
      guide_(guide),
      team_(team),
      lengths_(dating.group_count() * dating.tree().node_count()) {
  for (const PartitionLikelihood* partition : dating.partitions) {
    work_ += partition->work().derivatives;
    for (const auto& piece : partition->pieces()) {
      pieces_.push_back(
          {piece.get(), partition->index(), dating.relaxed->group_of(partition->index())});
      pieces_.back().lengths.resize(dating.tree().node_count());
      pieces_.back().slopes.resize(dating.tree().node_count());
    }
  }
}

double LengthForces::read(State& state) {
  double total = 0;
  for (PartitionLikelihood* partition : dating_.partitions) total += partition->refresh(state);
  for (Piece& piece : pieces_)
    piece.relative_rate = dating_.relaxed->relative_rate(state, piece.partition);
  return total;
}

template <typename Job>
double LengthForces::sum(const Job& job) {
  return team_.sum(static_cast<int>(pieces_.size()), work_, [&](int i) {
    Piece& piece = pieces_[i];
    const double* shared = &lengths_[piece.group * piece.lengths.size()];
    for (std::size_t v = 0; v < piece.lengths.size(); ++v)
      piece.lengths[v] = shared[v] * piece.relative_rate;
    return job(piece);
  });
}

double LengthForces::evaluate(std::span<const double> log_lengths) {
  // To the last bit what the clock gives, so that the likelihoods know these lengths again.
  std::ranges::transform(log_lengths, lengths_.begin(), [](double x) { return std::exp(x); });
  return sum([](Piece& piece) { return piece.likelihood->evaluate(piece.lengths); });
}

void LengthForces::differentiate(std::span<const double> log_lengths, std::span<double> forces) {
  vector_math::exp(log_lengths, lengths_.data());
  sum([](Piece& piece) {
    piece.likelihood->estimate_slopes(piece.lengths, piece.slopes);
    return 0.0;
  });
  std::ranges::fill(forces, 0);
  for (const Piece& piece : pieces_) {
    double* force = &forces[piece.group * piece.lengths.size()];
    for (std::size_t v = 0; v < piece.lengths.size(); ++v)
      force[v] += piece.slopes[v] * piece.lengths[v];
  }
}

double LengthForces::evaluate_counts(std::span<const double> log_lengths) const {
  double sum = 0;
  for (const double* count = guide_.counts(); const double x : log_lengths) {
    sum += count[0] * x - count[1] * std::exp(x);
    count += 2;
  }
  return sum;
}

void LengthForces::differentiate_counts(std::span<const double> log_lengths,
                                        std::span<double> forces) const {
  const double* counts = guide_.counts();
  vector_math::exp(log_lengths, forces.data());
  for (std::size_t i = 0; i < forces.size(); ++i)
    forces[i] = counts[2 * i] - counts[2 * i + 1] * forces[i];
}

}  // namespace stemcrown::moves
