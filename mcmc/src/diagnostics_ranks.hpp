#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace stemcrown {

/// A draw and its place in the traces.
struct PlacedDraw {
  double value;
  std::size_t place;
};

void sort_by_value(std::span<PlacedDraw> draws);

/// The distances of sorted draws from `centre`, in order. A merge, not a second sort.
std::vector<PlacedDraw> fold_sorted(std::span<const PlacedDraw> sorted, double centre);

/// Replaces each of `count` draws by the normal quantile at (rank - 3/8) / (count + 1/4).
class NormalScores {
 public:
  explicit NormalScores(std::size_t count);

  /// Sets scores[draw.place] for each draw. Ties share the score of their mean rank.
  void assign(std::span<const PlacedDraw> sorted, double* scores) const;

 private:
  /// Ranks count from 0 here, and may be halves.
  double exact(double rank) const;

  std::vector<double> by_rank_;
};

}  // namespace stemcrown
