#include "stemcrown/priors/rate_quadrature.hpp"

#include "rate_proposal.hpp"
#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

std::span<const double> as_span(const auto& column) {
  return {column.data(), static_cast<std::size_t>(column.size())};
}

double log_sum(const Eigen::ArrayXd& logs) {
  return logs.maxCoeff() + std::log((logs - logs.maxCoeff()).exp().sum());
}

Eigen::VectorXd normalised_weights(const Eigen::VectorXd& logs) {
  // The floor spares the fit the slow arithmetic of subnormal numbers.
  const Eigen::VectorXd weights = (logs.array() - logs.maxCoeff()).max(-200).exp();
  return weights / weights.sum();
}

// Every point that the search for the target has tried. They count as one sample from the mixture
// of all its proposals, so a heavy point loses weight once a later proposal covers its place.
struct TriedRates {
  Eigen::MatrixXd places;
  Eigen::VectorXd log_target{};
  Eigen::VectorXd log_proposals{};
  std::vector<RateProposal> proposals{};

  void add(const RateProposal& proposal, const Eigen::MatrixXd& new_places,
           const Eigen::VectorXd& new_log_target) {
    const Eigen::Index count = new_places.cols();
    places.conservativeResize(Eigen::NoChange, places.cols() + count);
    places.rightCols(count) = new_places;
    log_target.conservativeResize(places.cols());
    log_target.tail(count) = new_log_target;
    log_proposals.conservativeResize(places.cols());
    log_proposals.tail(count).setConstant(-kInfinity);
    for (const RateProposal& earlier : proposals) {
      log_proposals.tail(count) =
          log_proposals.tail(count).binaryExpr(earlier.log_density(new_places), &log_add);
    }
    log_proposals = log_proposals.binaryExpr(proposal.log_density(places), &log_add);
    proposals.push_back(proposal);
  }

  // They sum to 1. A power under 1 goes only part of the way from the proposals to the target.
  Eigen::VectorXd weights(double power) const {
    return normalised_weights(power * (log_target - log_proposals));
  }

  // Weights for the target raised to a power under 1, which gives its tails more of the bells.
  Eigen::VectorXd flattened_weights() const {
    constexpr double kFlattening = 0.7;
    return normalised_weights(kFlattening * log_target - log_proposals);
  }

  // The effective number of points, per point, that `proposal` would give.
  double efficiency(const RateProposal& proposal) const {
    const Eigen::ArrayXd ratios = log_target - log_proposals;
    const Eigen::ArrayXd squares = ratios + (log_target - proposal.log_density(places)).array();
    // Each proposal gave the same number of points, and `log_proposals` is of their sum.
    const double per_proposal =
        static_cast<double>(places.cols()) / static_cast<double>(proposals.size());
    return std::exp(2 * log_sum(ratios) - log_sum(squares)) / per_proposal;
  }
};

double effective_count(const Eigen::VectorXd& weights) { return 1 / weights.squaredNorm(); }

}  // namespace

RateQuadrature::RateQuadrature(const RateModel& model)
    : coordinates_(model),
      centre_(model.medians()),
      lattice_(coordinates_.size()),
      proposal_(std::make_shared<RateProposal>(coordinates_.spreads())) {}

RateQuadrature::Point RateQuadrature::point_at(int bell, std::span<const double> uniform) const {
  const Eigen::VectorXd places = proposal_->place(bell, uniform);
  RateCoordinates::Point point = coordinates_.at(as_span(places));
  return {std::move(point.rates), point.log_prior - proposal_->log_density(places)[0]};
}

int RateQuadrature::least_points() const { return proposal_->bell_count(); }

RateQuadrature::Point RateQuadrature::point(int index) const {
  const int bell = index % proposal_->bell_count();
  return point_at(bell, lattice_.point(index / proposal_->bell_count(), bell));
}

RateQuadrature::Point RateQuadrature::draw(Rng& rng) const {
  std::vector<double> uniform(coordinates_.size());
  for (double& value : uniform) value = draw_uniform(rng);
  return point_at(draw_index(rng, proposal_->bell_count()), uniform);
}

void RateQuadrature::adapt(const LogTilt& tilt, double age, int points_per_entry, int threads) {
  constexpr int kMostRounds = 40;
  const int count = points_per_entry * static_cast<int>(coordinates_.size());
  TriedRates tried{Eigen::MatrixXd(coordinates_.size(), 0)};
  coordinates_.stretch_deaths(age);
  RateProposal proposal(coordinates_.spreads());
  Eigen::VectorXd weights;
  bool is_simple = false;
  for (int round = 1; round <= kMostRounds; ++round) {
    Eigen::MatrixXd places(coordinates_.size(), count);
    Eigen::VectorXd log_target(count);
    parallel_for(count, threads, [&](int k) {
      const int bell = k % proposal.bell_count();
      places.col(k) = proposal.place(
          bell, lattice_.point(k / proposal.bell_count(), round * RateProposal::kBells + bell));
      const RateCoordinates::Point point = coordinates_.at(as_span(places.col(k)));
      log_target[k] = point.log_prior + tilt(point.rates);
    });
    tried.add(proposal, places, log_target);
    // A few heavy points would give a spread that is too small and never recovers. So a round
    // goes only as far towards the target as leaves a quarter of its number with weight.
    double power = 1;
    while (effective_count(tried.weights(power)) < count / 4.0 && power > 1e-12) power *= 0.8;
    weights = tried.weights(power);
    // A target that one bell covers needs little more. Any other may have thin ends to be found.
    is_simple = power == 1 && tried.efficiency(RateProposal::one_bell(tried.places, weights)) > 0.5;
    // In many dimensions too few points would keep any weight.
    const bool flatten = power == 1 && coordinates_.size() <= 4 && !is_simple;
    proposal = RateProposal::mixture(tried.places, flatten ? tried.flattened_weights() : weights);
    if (power == 1 && effective_count(weights) > (is_simple ? 1 : 2) * count) break;
  }
  // One lattice is much more even than several small ones.
  if (is_simple) proposal = RateProposal::one_bell(tried.places, weights);
  proposal_ = std::make_shared<RateProposal>(std::move(proposal));

  // The mean of a bent ridge need not lie on it, so this is the nearest point that has weight.
  const Eigen::VectorXd mean = tried.places * weights;
  const Eigen::ArrayXd distances = (tried.places.colwise() - mean).colwise().squaredNorm();
  const double typical = weights.dot(tried.log_target);
  Eigen::Index nearest = 0;
  (tried.log_target.array() >= typical - 1).select(distances, kInfinity).minCoeff(&nearest);
  centre_ = coordinates_.at(as_span(tried.places.col(nearest))).rates;
}

}  // namespace stemcrown
