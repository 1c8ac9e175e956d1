#include "comparing/reweighting.hpp"

#include "comparing/importance.hpp"
#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

// No weight can bring back ages that were never sampled, and the tail of the weights does not show
// a cliff, such as a hard bound. So at each end of the samples, one of two things must hold. The
// weights beyond it are too small to make much of the 1 / ESS of the posterior that lies there; or
// the weighted ages have thinned out before it. Either way, under about 1% is missing.
bool samples_reach_far_enough(const CalibrationCase& calibration, std::span<const double> sampled,
                              std::vector<double> weighted, double ess) {
  constexpr double kMostMissing = 0.01;
  constexpr double kMostAtTheEdge = 0.015;
  double log_total = -kInfinity;
  for (const double age : sampled) log_total = log_add(log_total, -calibration.log_density(age));
  const double log_mean_weight = log_total - std::log(std::ssize(sampled));
  for (double& age : weighted) age = std::log(age);
  const Summary logs = summarise_pooled(weighted);
  const auto [youngest, oldest] = std::ranges::minmax(sampled);
  for (const bool is_old : {false, true}) {
    const double edge = is_old ? oldest : youngest;
    // About one sd of the log age, outwards.
    const double step = ((is_old ? logs.q975 : logs.q025) - logs.median) / 2;
    const double log_weight = -calibration.log_density(edge * std::exp(2 * step)) - log_mean_weight;
    if (log_weight <= std::log(kMostMissing * ess)) continue;
    const auto near = std::ranges::count_if(
        weighted, [&](double log_age) { return (std::log(edge) - log_age) / step < 0.5; });
    if (near > kMostAtTheEdge * std::ssize(weighted)) return false;
  }
  return logs.q025 < logs.median && logs.median < logs.q975;
}

}  // namespace

std::vector<double> Reweighting::log_integrals(const CalibratedTree& calibrated) const {
  constexpr double kTolerance = 1e-4;
  const RateModel& model = analysis_.tree_prior().rates;
  const std::vector<int> free = model.free_entries();
  const std::vector<double> medians = model.medians();
  std::vector<double> logs(over_rates_->probes().size(), NAN);
  parallel_for(static_cast<int>(logs.size()), threads_, [&](int k) {
    std::vector<double> rates = medians;
    for (std::size_t i = 0; i < free.size(); ++i)
      rates[free[i]] = samples_.rates[i][over_rates_->probes()[k]];
    Problems().attempt(
        [&] { logs[k] = ExactPrior(calibrated, model.make(rates), kTolerance).log_integral(); });
  });
  return logs;
}

// The conditioned prior is divided by Z(rates), so each weight gains Z with the calibration over Z
// without it. Its log is smooth in the rates, and too dear to work out for every sample.
bool Reweighting::add_normalisers(const CalibratedTree& rest, std::vector<double>& log_weights) {
  constexpr double kMostMisfit = 0.03;
  const RateModel& model = analysis_.tree_prior().rates;
  if (!over_rates_) {
    std::vector<std::vector<double>> coordinates = samples_.rates;
    for (auto values = coordinates.begin(); const int entry : model.free_entries()) {
      for (double& value : *values++)
        value = model.entries[entry].per_time ? std::log(value) : value;
    }
    over_rates_.emplace(coordinates);
    whole_integrals_ = log_integrals(analysis_.written());
  }
  std::vector<double> ratios = log_integrals(rest);
  std::ranges::transform(whole_integrals_, ratios, ratios.begin(), std::minus());
  ratios = over_rates_->extend(ratios, kMostMisfit);
  if (ratios.empty()) return false;
  std::ranges::transform(log_weights, ratios, log_weights.begin(), std::plus());
  return true;
}

std::optional<OthersView> Reweighting::without(const CalibrationCase& calibration) {
  constexpr double kMostParetoK = 0.5;
  const TreePriorSpec& spec = analysis_.tree_prior();
  const CalibratedTree& whole = analysis_.written();
  // In these the other calibrations' factors change too.
  if (spec.written || spec.is_form_c || analysis_.age_prior().lacks_process) return std::nullopt;
  std::vector<Calibration> rest = whole.calibrations();
  std::erase_if(rest, [&](const Calibration& c) { return calibration.holds(c); });
  if (whole.starts_at_root() && !limits_root(whole.tree(), rest)) return std::nullopt;

  const std::vector<double>& ages = samples_.ages.at(calibration.node);
  const std::vector<double>& roots = samples_.ages.at(whole.tree().root());
  const double run_ess = std::min(samples_.ess(ages), samples_.ess(roots));
  std::vector<double> log_weights(ages.size());
  for (std::size_t i = 0; i < ages.size(); ++i) {
    log_weights[i] = -calibration.log_density(ages[i]);
    if (!std::isfinite(log_weights[i])) return std::nullopt;
  }
  const auto is_reliable = [&](const Importance& weights) {
    return run_ess * weights.efficiency() >= target_ess_ && weights.pareto_k() <= kMostParetoK &&
           samples_reach_far_enough(calibration, ages, weights.resample(ages), run_ess);
  };
  // The normalisers are dear, and would seldom mend weights that are poor without them.
  if (!is_reliable(Importance(log_weights))) return std::nullopt;
  if (spec.construction == Construction::kConditioned && !samples_.rates.empty() &&
      !add_normalisers(whole.with_calibrations(rest), log_weights))
    return std::nullopt;
  const Importance weights(log_weights);
  if (!is_reliable(weights)) return std::nullopt;
  return calibration.view(weights.resample(ages), weights.resample(roots),
                          run_ess * weights.efficiency());
}

}  // namespace stemcrown
