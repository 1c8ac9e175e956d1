#pragma once

#include "stemcrown/mcmc/step.hpp"
#include "stemcrown/priors/parameter.hpp"

namespace stemcrown::moves {

/// Some parameters, in coordinates in which their posterior is close to normal.
class ParameterBlock {
 public:
  explicit ParameterBlock(std::vector<const Parameter*> parameters);

  const std::vector<const Parameter*>& parameters() const { return parameters_; }
  int dimension() const { return dimension_; }

  /// Its coordinates: logs, log ratios of shares, and log odds where a range has an upper end.
  std::vector<double> get(const State& state) const;
  void set(State& state, const double* logs) const;
  /// Of the parts in those coordinates, up to a constant.
  double log_jacobian(const State& state) const;

 private:
  std::vector<const Parameter*> parameters_;
  int dimension_ = 0;
};

}  // namespace stemcrown::moves
