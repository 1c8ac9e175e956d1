#pragma once

#include <Eigen/Core>

namespace stemcrown {

/// The effective sample size and R-hat of sequences of one length, at least 6, that are not all
/// the same number. The building block of diagnostics.hpp.
class SplitChains {
 public:
  /// One sequence per column.
  explicit SplitChains(Eigen::MatrixXd sequences);

  double rhat() const;
  /// By Geyer's initial monotone sequence, with the variance between sequences counted in.
  double ess() const;

 private:
  Eigen::MatrixXd centred_;  ///< Each column less its mean.
  double within_;            ///< The mean of the columns' variances.
  double pooled_;            ///< An estimate of the variance that is too high until they mix.
};

}  // namespace stemcrown
