#include "stemcrown/traits/tails.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/tools/roots.hpp>

namespace stemcrown::traits {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace

double chi_square_tail(double statistic, int degrees) {
  if (!std::isfinite(statistic) || degrees < 1) return std::nan("");
  return boost::math::gamma_q(degrees / 2.0, std::max(statistic, 0.0) / 2, InDoubles());
}

double f_tail(double statistic, int degrees, int residual_degrees) {
  if (!(statistic >= 0) || degrees < 1 || residual_degrees < 1) return std::nan("");
  return boost::math::ibeta(residual_degrees / 2.0, degrees / 2.0,
                            residual_degrees / (residual_degrees + degrees * statistic),
                            InDoubles());
}

double shift_penalty(int tips, int shifts, double classes) {
  const int d = shifts + 2;
  const int n = tips - shifts - 2;
  const auto excess = [&](double log_x) {
    const double x = std::exp(log_x);
    return f_tail(x / (d + 2), d + 2, n) - x / d * f_tail((n + 2) * x / n / d, d, n + 2) -
           1 / (d * classes);
  };
  const auto [low, high] = boost::math::tools::bisect(
      excess, -10.0, 200.0, [](double a, double b) { return b - a < 1e-12; });
  return 1.1 * (n + 1) / n * std::exp((low + high) / 2);
}

}  // namespace stemcrown::traits
