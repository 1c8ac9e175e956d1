#pragma once

#include <array>
#include <map>
#include <mutex>
#include <span>

#include "stemcrown/priors/tree_prior.hpp"

namespace stemcrown::moves {

/// A cheap approximation of TreePrior::log_normaliser(): cubic interpolation on a lattice over
/// the estimated rates. Points are computed when first needed, but the function is fixed from the
/// start, so chains may share one table and stay reproducible.
class NormaliserTable {
 public:
  static bool serves(const TreePrior& prior) {
    return prior.spec().construction == Construction::kConditioned &&
           prior.spec().rates.free_entries().size() <= kMaxDimensions;
  }

  double at(const TreePrior& prior, const State& state);

 private:
  // Beyond this, the lattice would need more exact values than it saves.
  static constexpr int kMaxDimensions = 3;
  using Point = std::array<int, kMaxDimensions>;
  struct Axis {
    int entry;
    double upper;
    double centre;
  };

  void lay_out(const TreePrior& prior);
  const std::vector<double>& cell(const TreePrior& prior, const Point& corner);
  double exact(const TreePrior& prior, const Point& point);

  std::mutex mutex_;
  std::vector<Axis> axes_;
  std::vector<double> medians_;
  double spacing_ = 1;
  std::map<Point, double> points_;
  std::map<Point, std::vector<double>> cells_;  // The 4^d points around each cell.
};

}  // namespace stemcrown::moves
