#include "stemcrown/priors/averaged_prior.hpp"

#include <bit>
#include <numeric>

#include "stemcrown/core/marginals.hpp"
#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

// Well below the error of the average itself.
constexpr double kPointTolerance = 1e-7;

}  // namespace

AveragedPrior::AveragedPrior(const TreePriorSpec& spec, int points, int threads)
    : spec_(spec), quadrature_(spec.rates) {
  if (spec.rates.free_entries().empty()) {
    priors_.push_back(std::make_unique<ExactPrior>(calibrated(), central_model()));
    weights_.push_back(1);
    return;
  }
  if (spec.construction == Construction::kJoint) {
    quadrature_.adapt([&](std::span<const double> rates) { return log_tilt(at(rates)); }, threads);
  }
  set_points(points > 0 ? points : default_points(), threads);
}

ExactPrior AveragedPrior::at(std::span<const double> rates) const {
  return {calibrated(), spec_.rates.make(rates), kPointTolerance};
}

void AveragedPrior::set_points(int points, int threads) {
  const auto rule = quadrature_.points(points + points % 2);
  priors_.resize(rule.size());
  weights_.resize(rule.size());
  parallel_for(point_count(), threads, [&](int k) {
    priors_[k] = std::make_unique<ExactPrior>(at(rule[k].rates));
    weights_[k] = rule[k].log_weight + log_tilt(*priors_[k]);
  });
  const double largest = *std::max_element(weights_.begin(), weights_.end());
  log_envelope_ = largest + 0.5;
  for (double& weight : weights_) weight = std::exp(weight - largest);
  const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  for (double& weight : weights_) weight /= total;
}

int AveragedPrior::default_points() const {
  // About half a second in all, where the least number of points allows.
  constexpr double kPiecesInAll = 5e5;
  constexpr double kPiecesPerMarginal = 25;
  const ExactPrior central(calibrated(), central_model(), kPointTolerance);
  const double pieces = 2.0 * static_cast<double>(central.piece_count()) +
                        kPiecesPerMarginal * calibrated().tree().tip_count();
  const double least = pieces > 1e6 ? 16 : kFewPoints;
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::clamp(kPiecesInAll / pieces, least, 512.0))));
}

std::shared_ptr<const Diversification> AveragedPrior::central_model() const {
  return spec_.rates.make(quadrature_.centre());
}

double AveragedPrior::log_tilt(const ExactPrior& prior) const {
  if (spec_.construction == Construction::kConditioned) return 0;
  return prior.log_integral() + joint_normaliser(calibrated(), prior.model());
}

AveragedPrior::Error AveragedPrior::Marginal::error(const AgeDistribution& mixed) const {
  if (parts.size() == 1) return {};
  const auto half_difference = [&](const auto& statistic) {
    std::array<double, 2> sums{};
    std::array<double, 2> totals{};
    for (std::size_t k = 0; k < parts.size(); ++k) {
      sums[k % 2] += weights[k] * statistic(parts[k]);
      totals[k % 2] += weights[k];
    }
    return std::abs(sums[0] / totals[0] - sums[1] / totals[1]) / 2;
  };
  Error result{
      half_difference([](const AgeDistribution& part) { return part.mean(); }) / mixed.mean(), 0};
  for (const double p : {0.025, 0.25, 0.5, 0.75, 0.975}) {
    const double age = mixed.quantile(p);
    result.cdf =
        std::max(result.cdf, half_difference([&](const auto& part) { return part.cdf(age); }));
  }
  return result;
}

void AveragedPrior::for_each_marginal(
    Nodes nodes, int threads, const std::function<void(int, const Marginal&)>& visit) const {
  std::vector<const ExactPrior*> priors;
  priors.reserve(priors_.size());
  for (const auto& prior : priors_) priors.push_back(prior.get());
  for_each_marginals(priors, nodes, threads, [&](int v, std::span<const AgeDistribution> parts) {
    visit(v, {parts, weights_});
  });
}

std::vector<double> AveragedPrior::draw(Rng& rng) const {
  if (point_count() == 1) return point(0).draw(rng);
  if (spec_.construction == Construction::kConditioned) {
    std::vector<double> rates;
    rates.reserve(spec_.rates.entries.size());
    for (const auto& entry : spec_.rates.entries)
      rates.push_back(entry.spec.quantile(draw_uniform(rng)));
    return at(rates).draw(rng);
  }
  for (;;) {
    const RateQuadrature::Point proposed = quadrature_.draw(rng);
    const ExactPrior prior = at(proposed.rates);
    if (log_envelope_ - proposed.log_weight - log_tilt(prior) < draw_exponential(rng))
      return prior.draw(rng);
  }
}

}  // namespace stemcrown
