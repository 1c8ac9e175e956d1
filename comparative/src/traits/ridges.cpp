#include "stemcrown/traits/ridges.hpp"

#include "stemcrown/traits/profile.hpp"
#include "stemcrown/traits/states.hpp"

namespace stemcrown::traits {

// Along a ridge the slope of the likelihood is 0 for all data. So the slopes are taken on a few
// simulated data sets, and a coordinate whose slopes follow from the others' marks a ridge. This
// is sharper than the curvature at the fit, which is lost where a ridge bends or meets a bound.
Ridges find_ridges(const Phylogeny& phylogeny, const Family& family, const Data& data,
                   const Model::Regime& typical) {
  constexpr int kMostCoordinates = 24;
  constexpr double kStep = 1e-4;
  constexpr double kImplied = 4e-6;  // Of a sum of squares. Tips are level to 1 in 1,000.
  const Profile profile(phylogeny, family, data, typical);
  Ridges ridges{profile.chart().start(1 / phylogeny.height)};
  const auto size = static_cast<int>(ridges.point.size());
  if (size == 0 || size > kMostCoordinates) return {};
  if (size == 1) {
    const double here = profile.at(ridges.point).log_likelihood;
    const double there =
        profile.at(std::array{ridges.point[0] == 0 ? 1 : ridges.point[0] / 2}).log_likelihood;
    if (std::abs(here - there) < 1e-10 * std::abs(here)) ridges.directions = Matrix::Ones(1, 1);
    return ridges;
  }
  // Equal rates or pulls could hide what is otherwise plain.
  Rng rng = make_rng(0);
  for (double& coordinate : ridges.point) coordinate += 0.1 * draw_uniform(rng);
  const Solution truth = profile.at(ridges.point);
  if (!std::isfinite(truth.log_likelihood)) return {};
  Whitened slopes{.gram = Matrix::Zero(size, size), .data_columns = 0};
  for (int probe = 0; probe < 2 * size + 4; ++probe) {
    Data drawn = data;
    drawn.values = data.values.array().isNaN().select(
        data.values,
        simulate_data(phylogeny, family.painting, truth.model, data, truth.coefficients, rng));
    const Profile own(phylogeny, family, drawn, typical);
    Vector slope(size);
    for (int i = 0; i < size; ++i) {
      std::vector<double> up = ridges.point;
      std::vector<double> down = ridges.point;
      up[i] += kStep;
      down[i] -= kStep;
      slope[i] = (own.at(up).log_likelihood - own.at(down).log_likelihood) / (2 * kStep);
    }
    if (!slope.allFinite()) return {};
    for (int i = 0; i < size; ++i) slopes.gram.col(i) += slope * slope[i];
  }
  std::vector<int> free;
  for (int i = 0; i < size; ++i) {
    const Vector weights = LeastSquares(slopes, free).inverse * Vector(slopes.gram.col(i));
    const double squares = slopes.gram(i, i);
    if (squares - weights.dot(slopes.gram.col(i)) > kImplied * squares + 1e-10) {
      free.push_back(i);
      continue;
    }
    ridges.directions.conservativeResize(size, ridges.count() + 1);
    ridges.directions.rightCols(1) = (Vector::Unit(size, i) - weights).normalized();
  }
  return ridges;
}

}  // namespace stemcrown::traits
