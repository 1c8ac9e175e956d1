#pragma once

#include <span>
#include <vector>

#include "stemcrown/core/random.hpp"

namespace stemcrown {

/// A reversible model with gamma rates among sites. The states are in the order ACGT, or
/// ARNDCQEGHILKMFPSTWYV.
struct SubstitutionParameters {
  std::vector<double> exchangeabilities;  ///< Upper triangle by rows: AC AG AT CG CT GT. Any scale.
  std::vector<double> frequencies;        ///< Any scale. Some may be zero.
  int gamma_categories = 1;
  double gamma_shape = 1;

  bool operator==(const SubstitutionParameters&) const = default;
};

/// The mean of each of `categories` equally likely slices of a gamma density with mean 1.
std::vector<double> gamma_rates(double shape, int categories);

/// The process of some SubstitutionParameters, scaled to one substitution per unit of length.
///
/// It is held as a jump chain: jumps come at one rate in every state, and some change nothing.
/// A transition matrix is then a Poisson mixture of powers of the jump matrix. No term of that
/// sum is negative, so even the smallest entry keeps its relative accuracy, which an eigen
/// system loses with rare states or zero exchangeabilities.
class SubstitutionModel {
 public:
  /// Throws InputError if a parameter is out of range.
  explicit SubstitutionModel(const SubstitutionParameters& parameters);
  /// The same, but works out only the part that has changed.
  void set_parameters(const SubstitutionParameters& parameters);

  const SubstitutionParameters& parameters() const { return parameters_; }
  int state_count() const { return static_cast<int>(frequencies_.size()); }
  /// These sum to 1.
  std::span<const double> frequencies() const { return frequencies_; }
  /// One per gamma category, rising.
  std::span<const double> rates() const { return rates_; }
  /// The value times the chance of a category, shared equally among `copies` of it. Only this and
  /// draw_category() know that the categories are equally likely.
  template <typename Number>
  Number weigh(Number value, int /*category*/, int copies = 1) const {
    return value / static_cast<Number>(rates_.size() * copies);
  }
  int draw_category(Rng& rng) const { return draw_index(rng, static_cast<int>(rates_.size())); }

  /// Jumps per unit of length.
  double jump_rate() const { return jump_rate_; }
  /// The chance that a jump from i lands on j, at i * state_count() + j.
  std::span<const double> jump_matrix() const { return jump_matrix_; }
  /// The chance of j after this length from i, in the same layout.
  std::vector<double> transition_matrix(double length) const;

  /// After this many expected jumps the process is taken to have forgotten its start.
  static constexpr double kMostJumps = 0x1p100;

 private:
  void build_jump_chain();

  SubstitutionParameters parameters_;
  std::vector<double> frequencies_;
  std::vector<double> rates_;
  double jump_rate_ = 0;
  std::vector<double> jump_matrix_;
};

}  // namespace stemcrown
