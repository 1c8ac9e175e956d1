#include "stemcrown/mcmc/diagnostics.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <vector>

#include "diagnostics_ranks.hpp"
#include "ess.hpp"

namespace stemcrown {
namespace {

constexpr double kUnmixedRhat = std::numeric_limits<double>::infinity();

Eigen::Map<const Eigen::ArrayXd> as_array(std::span<const double> draws) {
  return {draws.data(), static_cast<Eigen::Index>(draws.size())};
}

std::size_t count_draws(Traces traces) {
  assert(std::ranges::all_of(traces, [&](auto chain) { return chain.size() == traces[0].size(); }));
  return traces.empty() ? 0 : traces.size() * traces[0].size();
}

bool all_draws_finite(Traces traces) {
  // Zero times a finite number is zero, and otherwise NaN. Unlike a test of each, this vectorises.
  return std::ranges::all_of(traces, [](auto chain) { return (as_array(chain) * 0).sum() == 0; });
}

bool all_draws_equal(Traces traces) {
  return std::ranges::all_of(traces, [&](auto chain) {
    return std::ranges::all_of(chain, [&](double x) { return x == traces[0][0]; });
  });
}

bool can_diagnose(Traces traces) {
  return count_draws(traces) > 0 && traces[0].size() >= kMinDrawsToDiagnose &&
         all_draws_finite(traces);
}

/// One column per half of a chain. A chain of odd length loses its middle draw.
Eigen::MatrixXd split_in_halves(Traces traces) {
  const auto half = static_cast<Eigen::Index>(traces[0].size() / 2);
  Eigen::MatrixXd halves(half, 2 * traces.size());
  Eigen::Index column = 0;
  for (const auto chain : traces) {
    halves.col(column++) = as_array(chain).head(half);
    halves.col(column++) = as_array(chain).tail(half);
  }
  return halves;
}

/// The quantile of `count` draws, given the draw of any rank. Exact where two draws are tied.
template <typename DrawOfRank>
double interpolate_quantile(double p, std::size_t count, const DrawOfRank& draw_of_rank) {
  const double position = p * static_cast<double>(count - 1);
  const auto rank = static_cast<std::size_t>(position);
  const double low = draw_of_rank(rank);
  const double high = draw_of_rank(std::min(rank + 1, count - 1));
  const double weight = position - static_cast<double>(rank);
  return low == high ? low : (1 - weight) * low + weight * high;
}

/// Every draw in order of value. Those of the halves have their index there as their place, and
/// middle draws have the place after the last.
std::vector<PlacedDraw> sort_draws(Traces traces, const Eigen::MatrixXd& halves) {
  std::vector<PlacedDraw> draws(count_draws(traces));
  const auto kept = static_cast<std::size_t>(halves.size());
  for (std::size_t i = 0; i < kept; ++i) draws[i] = {halves.data()[i], i};
  for (std::size_t i = kept; i < draws.size(); ++i) {
    draws[i] = {traces[i - kept][halves.rows()], kept};
  }
  sort_by_value(draws);
  return draws;
}

/// The `count` least values go to the front in order, and as many of the greatest to the back.
/// The one or two in the middle are also where a full sort would put them.
void sort_ends_and_middle(std::vector<double>& values, std::ptrdiff_t count) {
  if (std::ssize(values) < 4 * count) return std::sort(values.begin(), values.end());
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  std::nth_element(values.begin(), values.begin() + count, middle);
  std::nth_element(middle + 1, values.end() - count, values.end());
  std::iter_swap(middle - 1, std::max_element(values.begin() + count, middle));
  std::sort(values.begin(), values.begin() + count);
  std::sort(values.end() - count, values.end());
}

}  // namespace

Mixing diagnose(Traces traces) {
  const bool constant = all_draws_equal(traces);
  if (!can_diagnose(traces)) return {0, 0, kUnmixedRhat, constant};
  const auto count = static_cast<double>(count_draws(traces));
  if (constant) return {count, count, 1, true};

  const Eigen::MatrixXd halves = split_in_halves(traces);
  std::vector<PlacedDraw> sorted = sort_draws(traces, halves);
  const auto quantile = [&](double p) {
    return interpolate_quantile(p, sorted.size(), [&](std::size_t i) { return sorted[i].value; });
  };
  const double median = quantile(0.5);
  const double tail_cuts[] = {quantile(0.05), quantile(0.95)};
  const auto kept = static_cast<std::size_t>(halves.size());
  if (sorted.size() > kept) std::erase_if(sorted, [&](auto draw) { return draw.place == kept; });
  if (sorted.front().value == sorted.back().value) return {0, 0, kUnmixedRhat, false};

  const NormalScores scores(kept);
  const auto normalised = [&](std::span<const PlacedDraw> draws) {
    Eigen::MatrixXd sequences(halves.rows(), halves.cols());
    scores.assign(draws, sequences.data());
    return SplitChains(std::move(sequences));
  };
  const SplitChains bulk = normalised(sorted);
  Mixing mixing{bulk.ess(), std::numeric_limits<double>::infinity(), bulk.rhat(), false};

  // With few distinct values, the distances or a tail's indicator may not vary, and say nothing.
  const std::vector<PlacedDraw> folded = fold_sorted(sorted, median);
  if (folded.front().value < folded.back().value) {
    mixing.rhat = std::max(mixing.rhat, normalised(folded).rhat());
  }
  for (const double cut : tail_cuts) {
    const bool varies = sorted.front().value <= cut && cut < sorted.back().value;
    const double ess =
        varies ? SplitChains((halves.array() <= cut).cast<double>()).ess() : mixing.ess_bulk;
    mixing.ess_tail = std::min(mixing.ess_tail, ess);
  }
  return mixing;
}

QuickMixing diagnose_quickly(Traces traces) {
  if (!can_diagnose(traces)) return {0, kUnmixedRhat};
  if (all_draws_equal(traces)) return {static_cast<double>(count_draws(traces)), 1};
  const SplitChains chains(split_in_halves(traces));
  if (std::isnan(chains.rhat())) return {0, kUnmixedRhat};  // Only middle draws differ.
  return {chains.ess(), chains.rhat()};
}

Summary summarise(Traces traces) {
  const std::size_t count = count_draws(traces);
  if (count == 0 || !all_draws_finite(traces)) {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    return {kNan, kNan, kNan, kNan, kNan, kNan, kNan};
  }
  std::vector<double> draws;
  draws.reserve(count);
  for (const auto chain : traces) draws.insert(draws.end(), chain.begin(), chain.end());

  Summary summary{};
  summary.mean = draws[0] + (as_array(draws) - draws[0]).mean();  // Exact for a fixed quantity.
  const double squares = (as_array(draws) - summary.mean).square().sum();
  summary.sd = count > 1 ? std::sqrt(squares / static_cast<double>(count - 1)) : 0;

  const std::size_t outside = count / 20;
  sort_ends_and_middle(draws, static_cast<std::ptrdiff_t>(outside) + 2);
  const auto draw_of_rank = [&](std::size_t i) { return draws[i]; };
  summary.median = interpolate_quantile(0.5, count, draw_of_rank);
  summary.q025 = interpolate_quantile(0.025, count, draw_of_rank);
  summary.q975 = interpolate_quantile(0.975, count, draw_of_rank);

  const std::size_t reach = count - outside - 1;
  std::size_t best = 0;
  for (std::size_t i = 1; i <= outside; ++i) {
    if (draws[i + reach] - draws[i] < draws[best + reach] - draws[best]) best = i;
  }
  summary.hpd_low = draws[best];
  summary.hpd_high = draws[best + reach];
  return summary;
}

}  // namespace stemcrown
