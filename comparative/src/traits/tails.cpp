#include "stemcrown/traits/tails.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

namespace stemcrown::traits {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace

double chi_square_tail(double statistic, int degrees) {
  if (!std::isfinite(statistic) || degrees < 1) return std::nan("");
  return boost::math::gamma_q(degrees / 2.0, std::max(statistic, 0.0) / 2, InDoubles());
}

double f_tail(double statistic, double degrees, double residual_degrees) {
  if (!(statistic >= 0) || !(degrees > 0) || !(residual_degrees > 0)) return std::nan("");
  return boost::math::ibeta(residual_degrees / 2.0, degrees / 2.0,
                            residual_degrees / (residual_degrees + degrees * statistic),
                            InDoubles());
}

double chi_square_with_tail(double chance, int degrees) {
  if (std::isnan(chance)) return chance;
  return 2 * boost::math::gamma_q_inv(degrees / 2.0, std::max(chance, 1e-300), InDoubles());
}

double wilks_threshold(double chance, int traits, int spare) {
  return -std::log(
      boost::math::ibeta_inv((spare - traits + 1) / 2.0, traits / 2.0, chance, InDoubles()));
}

}  // namespace stemcrown::traits
