#pragma once

#include "stemcrown/traits/family.hpp"
#include "stemcrown/traits/least_squares.hpp"

namespace stemcrown::traits {

/// A model with the best values of all that has a closed form.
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

  /// The coefficients that were fitted.
  int mean_count() const { return rank * whitened.data_columns; }
};

/// A family's likelihood as a function of the coordinates of its chart.
class Profile {
 public:
  /// The first two must outlive this object.
  Profile(const Phylogeny& phylogeny, const Family& family, const Data& data,
          const Model::Regime& typical);

  /// Whether the covariance is a rate matrix times that of a single trait.
  static bool is_separable(const Family& family, const Data& data);
  bool separable() const { return separable_; }
  const FamilyChart& chart() const { return chart_; }
  Solution at(std::span<const double> point) const;

 private:
  void fix_coefficients(Whitened& whitened, Vector& coefficients, std::vector<int>& used) const;
  double design_volume(Model model, std::vector<int> used, const LeastSquares& fit) const;
  void undo_centring(Solution& solution) const;
  void scale_by_rate(Solution& solution, const LeastSquares& fit) const;

  const Phylogeny& phylogeny_;
  const Family& family_;
  bool separable_;
  FamilyChart chart_;
  Data centred_;
  Vector centre_;
  Vector predictor_centre_;
};

}  // namespace stemcrown::traits
