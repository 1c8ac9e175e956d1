#pragma once

#include "stemcrown/traits/family.hpp"
#include "stemcrown/traits/least_squares.hpp"

namespace stemcrown::traits {

/// Beyond this, a rate matrix that is part of a chart has too many entries to search.
inline constexpr int kMostOptimisedTraits = 10;

/// A model with the best values of all that is not in its chart.
struct Solution {
  double log_likelihood = -kInfinity;
  Model model{};               ///< With all its traits.
  Vector coefficients{};       ///< Block by block, and then the predictors'.
  Matrix covariance{};         ///< Of the coefficients, with the residual degrees of freedom.
  std::vector<int> aliased{};  ///< Coefficients that the data cannot tell from earlier ones.
  Whitened whitened{};
  int rank = 0;  ///< Of the design in `whitened`.
  /// Sums of squares and products of the data columns of `whitened`; if separable, at a rate of 1.
  Matrix residual{};
  bool converged = true;  ///< Whether the rate matrix did, where it has to be iterated.

  /// The coefficients that were fitted.
  int mean_count() const { return rank * whitened.data_columns; }
};

/// A family's likelihood as a function of the coordinates of its chart. It is for one thread.
class Profile {
 public:
  /// The first two must outlive this object.
  Profile(const Phylogeny& phylogeny, const Family& family, const Data& data,
          const Model::Regime& typical);

  /// Whether the covariance is a rate matrix times that of a single trait.
  static bool is_separable(const Family& family, const Data& data);
  /// Whether it is, or would be with no cell missing.
  static bool is_separable_but_for_gaps(const Family& family, const Data& data);
  bool separable() const { return separable_; }
  /// Whether the chart leaves out the rate matrix: it has a closed form or, with missing cells, is
  /// found by expectation-maximisation.
  bool finds_rate() const { return separable_ || has_gaps_; }
  const FamilyChart& chart() const { return chart_; }
  /// A likelihood that is far below a `rival` may be a little too low.
  Solution at(std::span<const double> point, double rival = -kInfinity) const;
  /// The squared length of the residuals, in units of the covariance of a model of the family.
  double residual_squares(const Model& held) const;
  /// For each entry of the rate matrix that the chart leaves out: how many complete rows would give
  /// it as small a variance, at the same point. Not a number if the likelihood is flat.
  Matrix rate_degrees(std::span<const double> point, const Solution& best) const;
  /// With missing cells and more traits than this, those only count the rows that have both traits.
  static constexpr int kMostTraitsForInformation = 30;

 private:
  struct Gapped;

  static bool suits_gaps(const Phylogeny& phylogeny, const Family& family, const Data& data);
  Solution solve(Model model, Whitened given, std::optional<double>& volume) const;
  void fix_coefficients(Whitened& whitened, Vector& coefficients, std::vector<int>& used) const;
  double design_volume(Model model, std::vector<int> used, const LeastSquares& fit) const;
  void undo_centring(Solution& solution) const;
  void scale_by_rate(Solution& solution, const LeastSquares& fit) const;

  const Phylogeny& phylogeny_;
  const Family& family_;
  bool separable_;
  bool has_gaps_;
  FamilyChart chart_;
  Data centred_;
  Vector centre_;
  Vector predictor_centre_;
  mutable Matrix last_rate_;  // With gaps: where the next iteration starts.
};

}  // namespace stemcrown::traits
