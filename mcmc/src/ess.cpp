#include "ess.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <unsupported/Eigen/FFT>
#include <vector>

namespace stemcrown {
namespace {

/// The mean over columns of the autocovariance, on demand. A chain that mixes well needs a few
/// lags, each one pass; once those have cost as much as an FFT, an FFT gives all the rest.
class Autocovariance {
 public:
  explicit Autocovariance(const Eigen::MatrixXd& centred)
      : centred_(centred),
        direct_lags_(kLagsPerDoubling * std::bit_width(static_cast<std::size_t>(centred.rows()))) {}

  double operator()(Eigen::Index lag) {
    if (lag >= direct_lags_ && sums_.empty()) transform();
    return (sums_.empty() ? sum_directly(lag) : sums_[lag]) / static_cast<double>(centred_.size());
  }

 private:
  static constexpr Eigen::Index kLagsPerDoubling = 8;

  double sum_directly(Eigen::Index lag) const {
    const Eigen::Index pairs = centred_.rows() - lag;
    double sum = 0;
    for (const auto column : centred_.colwise()) sum += column.head(pairs).dot(column.tail(pairs));
    return sum;
  }

  void transform() {
    // Zeros keep the lags from wrapping round. The length has only factors that the FFT is fast at.
    const auto least = static_cast<std::size_t>(2 * centred_.rows());
    std::size_t length = std::bit_ceil(least);
    for (const std::size_t sixteenths : {9, 10, 12, 15}) {
      const std::size_t shorter = std::bit_ceil(least) / 16 * sixteenths;
      if (shorter >= least) length = std::min(length, shorter);
    }

    Eigen::FFT<double> fft;
    fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    std::vector<std::complex<double>> spectrum(length / 2 + 1);
    std::vector<std::complex<double>> power(spectrum.size());
    sums_.assign(length, 0);
    for (const auto column : centred_.colwise()) {
      std::copy(column.begin(), column.end(), sums_.begin());
      fft.fwd(spectrum.data(), sums_.data(), static_cast<Eigen::Index>(length));
      for (std::size_t k = 0; k < power.size(); ++k) power[k] += std::norm(spectrum[k]);
    }
    fft.inv(sums_.data(), power.data(), static_cast<Eigen::Index>(length));
  }

  const Eigen::MatrixXd& centred_;
  Eigen::Index direct_lags_;
  std::vector<double> sums_;
};

}  // namespace

SplitChains::SplitChains(Eigen::MatrixXd sequences) : centred_(std::move(sequences)) {
  const auto length = static_cast<double>(centred_.rows());
  Eigen::ArrayXd means(centred_.cols());
  for (Eigen::Index c = 0; c < centred_.cols(); ++c) {
    // Measured from the first draw, a sequence that never moves becomes exactly zero.
    auto column = centred_.col(c).array();
    const double first = column[0];
    const double shift = (column - first).mean();
    column = (column - first) - shift;
    means[c] = first + shift;
  }
  const double variance = centred_.squaredNorm() / static_cast<double>(centred_.size());
  within_ = variance * length / (length - 1);
  pooled_ =
      variance + (means - means.mean()).square().sum() / static_cast<double>(means.size() - 1);
}

double SplitChains::rhat() const { return std::sqrt(pooled_ / within_); }

double SplitChains::ess() const {
  Autocovariance autocovariance(centred_);
  const auto correlation = [&](Eigen::Index lag) {
    return 1 - (within_ - autocovariance(lag)) / pooled_;
  };

  // Lags are summed in pairs, which are positive and falling for a reversible chain.
  double time = -1;
  double even = 1;
  double pair = even + correlation(1);
  double least = pair;
  for (Eigen::Index lag = 2; pair > 0 && lag + 3 < centred_.rows(); lag += 2) {
    least = std::min(least, pair);
    time += 2 * least;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  // The next even lag, and a cap on the ESS, steady the estimate for antithetic chains.
  if (even > 0 || pair >= 0) time += even;
  const auto draws = static_cast<double>(centred_.size());
  return draws / std::max(time, 1 / std::log10(draws));
}

}  // namespace stemcrown
