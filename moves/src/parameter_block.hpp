#pragma once

#include "stemcrown/mcmc/step.hpp"
#include "stemcrown/priors/parameter.hpp"

namespace stemcrown::moves {

/// Some parameters, in coordinates in which their posterior is close to normal.
class ParameterBlock {
 public:
  /// The ratios of shares have their logs or their cube roots. A share that few changes inform has
  /// a long tail in its log, but is close to normal in that root (Wilson and Hilferty 1931).
  enum class Ratios { kLogs, kRoots };

  explicit ParameterBlock(std::vector<const Parameter*> parameters, Ratios ratios = Ratios::kLogs);

  const std::vector<const Parameter*>& parameters() const { return parameters_; }
  int dimension() const { return dimension_; }

  /// Its coordinates: logs, ratios of shares, and log odds where a range has an upper end.
  std::vector<double> get(const State& state) const;
  /// A root must be above 0, or the Jacobian is not a number.
  void set(State& state, const double* logs) const;
  /// Of the parts in those coordinates, up to a constant.
  double log_jacobian(const State& state) const;

 private:
  std::vector<const Parameter*> parameters_;
  Ratios ratios_;
  int dimension_ = 0;
};

}  // namespace stemcrown::moves
