#include "rung.hpp"

#include <boost/math/tools/toms748_solve.hpp>

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/mcmc/diagnostics.hpp"
#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {

double Rung::rounds() const {
  double sum = 0;
  for (const Batch& batch : batches) sum += batch.rounds();
  return sum;
}

double Rung::mean(const std::function<double(double)>& of) const {
  double sum = 0;
  for (const Batch& batch : batches) {
    for (const std::vector<double>& chain : batch.values) {
      for (const double u : chain) sum += batch.thinning * of(u);
    }
  }
  return sum / rounds();
}

// Each batch's scatter is about the mean of all, so batches that disagree raise it.
double Rung::variance_of_mean(const std::function<double(double)>& of) const {
  const double centre = mean(of);
  double sum = 0;
  for (const Batch& batch : batches) {
    std::vector<std::vector<double>> mapped = batch.values;
    double squares = 0;
    for (std::vector<double>& chain : mapped) {
      for (double& value : chain) {
        value = of(value) - centre;
        squares += square(value);
      }
    }
    const std::vector<std::span<const double>> traces(mapped.begin(), mapped.end());
    sum += batch.rounds() * batch.thinning * squares / std::max(1.0, diagnose_quickly(traces).ess);
  }
  return sum / square(rounds());
}

double Rung::sd() const {
  const double centre = mean(std::identity());
  return std::sqrt(mean([&](double u) { return square(u - centre); }));
}

std::array<double, 2> Rung::range() const {
  std::array found{kInfinity, -kInfinity};
  for (const Batch& batch : batches) {
    for (const std::vector<double>& chain : batch.values) {
      const auto [low, high] = std::ranges::minmax(chain);
      found = {std::min(found[0], low), std::max(found[1], high)};
    }
  }
  return found;
}

Json Rung::save() const {
  Json list = Json::array();
  for (const Batch& batch : batches) {
    Json values = Json::array();
    for (const std::vector<double>& chain : batch.values) values.push_back(store_numbers(chain));
    list.push_back(
        {{"thinning", batch.thinning}, {"round_work", batch.round_work}, {"values", values}});
  }
  return {{"power", power}, {"batches", list}};
}

Rung Rung::load(const Json& saved) {
  Rung rung{saved.at("power").get<double>()};
  for (const Json& batch : saved.at("batches")) {
    rung.batches.push_back(
        {batch.at("thinning").get<int>(), batch.at("round_work").get<double>(), {}});
    for (const Json& chain : batch.at("values"))
      rung.batches.back().values.push_back(load_numbers(chain));
  }
  return rung;
}

// At the true ratio, either rung's mean of the other's share is the integral of p q / (p + q).
Bridge::Bridge(const Rung& upper, const Rung& lower) : gap_(upper.power - lower.power) {
  const auto seen_from_above = [&](double log_ratio) {
    return upper.mean([&](double u) { return lower_share(u, log_ratio); });
  };
  const auto excess = [&](double log_ratio) {
    return seen_from_above(log_ratio) -
           lower.mean([&](double u) { return upper_share(u, log_ratio); });
  };
  constexpr double kBeyondAll = 40;
  const auto [least, greatest] = upper.range();
  const double best_below = lower.range()[1];
  std::uintmax_t most_steps = 100;
  const auto [low, high] = boost::math::tools::toms748_solve(
      excess, gap_ * std::min(least, best_below) - kBeyondAll,
      gap_ * std::max(greatest, best_below) + kBeyondAll,
      [](double a, double b) { return std::abs(a - b) < 1e-6; }, most_steps);
  log_ratio_ = (low + high) / 2;
  common_ = seen_from_above(log_ratio_);
}

}  // namespace stemcrown
