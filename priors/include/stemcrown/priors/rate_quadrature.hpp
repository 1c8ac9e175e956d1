#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "stemcrown/core/random.hpp"
#include "stemcrown/priors/lattice.hpp"
#include "stemcrown/priors/rate_coordinates.hpp"

namespace stemcrown {

class RateProposal;

/// Integrates over the estimated entries of a rate model.
///
/// The points are a lattice, mapped to a proposal that covers the target, and weighted by the ratio
/// of the two.
class RateQuadrature {
 public:
  /// The log of a factor on the prior, from one value per entry.
  using LogTilt = std::function<double(std::span<const double>)>;

  struct Point {
    std::vector<double> rates;
    double log_weight;  ///< Of the prior over the proposal.
  };

  /// `model` must outlive this object.
  explicit RateQuadrature(const RateModel& model);

  /// Moves the proposal onto the prior times the tilt, in rounds of so many points for each
  /// estimated entry. `age` is about that of the tree.
  void adapt(const LogTilt& tilt, double age, int points_per_entry, int threads);

  /// The size of the smallest rule, a power of two. For any power of two from this on, so many
  /// points that start at a multiple of it are a rule.
  int least_points() const;
  Point point(int index) const;
  /// A random point of the proposal.
  Point draw(Rng& rng) const;
  /// Typical rates of the target.
  const std::vector<double>& centre() const { return centre_; }

 private:
  Point point_at(int bell, std::span<const double> uniform) const;

  RateCoordinates coordinates_;
  std::vector<double> centre_;
  Lattice lattice_;
  std::shared_ptr<const RateProposal> proposal_;
};

}  // namespace stemcrown
