#pragma once

#include <optional>

#include "stemcrown/fitting/maximise.hpp"
#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

/// A family of models. What is given is fixed, and the rest is estimated.
struct Family {
  enum class Root { kFree, kOptimum, kStationary };
  enum class Pull { kScalar, kDiagonal, kFull };

  Model::Kind kind = Model::Kind::kBrownian;
  Root root = Root::kOptimum;
  Pull pull_form = Pull::kScalar;
  bool drift = false;
  Painting painting{};
  /// What differs among the regimes. Rates and pulls do so by a factor each.
  bool targets_differ = false;
  bool rates_differ = false;
  bool pulls_differ = false;
  /// If targets differ: by regime, the first one that has the same target. Empty if none share one.
  std::vector<int> target_owners{};
  bool estimates_lambda = false;
  bool estimates_error = false;
  /// The estimated error is one factor times the rate matrix, which keeps that in closed form. Only
  /// for complete rows, a scalar pull and nothing fixed but that.
  bool error_follows_rate = false;

  std::optional<Matrix> sigma2{};
  std::optional<Matrix> pull{};
  double lambda = 1;
  Matrix error{};
  std::optional<Vector> root_value{};
  std::optional<Vector> optimum{};

  bool restricted = false;  ///< REML, in place of maximum likelihood.
};

/// What a block of coefficients stands for.
struct Block {
  enum class Role { kRoot, kOptimum, kDrift, kRootVelocity };
  Role role;
  int regime = -1;  ///< -1 for all.
  /// Level tips cannot tell it from the others, whatever the rounding of their ages suggests.
  bool hidden = false;

  bool is_level() const { return role == Role::kRoot || role == Role::kOptimum; }
};

/// Coordinates for an optimiser on the covariances of a family.
class FamilyChart {
 public:
  /// If `separable`, models have one trait and a rate of 1, since the rate matrix has a closed
  /// form. Otherwise `typical` is a guess at it and at the pull, which scales the coordinates.
  FamilyChart(const Family& family, const Phylogeny& phylogeny, bool separable,
              const Model::Regime& typical);

  const std::vector<Block>& blocks() const { return blocks_; }
  /// Whether a free root was tied to its optimum, from which level tips cannot tell it.
  bool ties_root() const { return ties_root_; }
  const Box& box() const { return box_; }
  /// With a pull that is `pull` times the identity.
  std::vector<double> start(double pull) const;
  Model model(std::span<const double> point) const;
  /// The point of a model with all its traits, from this family or from a part of it.
  std::vector<double> locate(const Model& model) const;
  /// The range of pulls, in units of 1 / height.
  static constexpr double kWeakestPull = 1e-7;
  static constexpr double kStrongestPull = 200;
  /// Integrated OU reaches Brownian motion at this end.
  static constexpr double kStrongestIntegratedPull = 1e9;

 private:
  void lay_out_blocks();
  void add(int count, double lower, double upper, double start);
  int pull_count() const;
  Vector damping(const Matrix& pull) const;
  Vector error_units(const Matrix& pull) const;
  Matrix read_pull(std::span<const double> point) const;

  const Family& family_;
  const Phylogeny& phylogeny_;
  bool separable_;
  int traits_;
  Matrix factor_;  // Cholesky's, of the typical rate with its damping.
  Vector units_;   // The square roots of its diagonal.
  Model layout_;
  std::vector<Block> blocks_;
  bool ties_root_ = false;
  Box box_;
  std::vector<double> start_;
};

}  // namespace stemcrown::traits
