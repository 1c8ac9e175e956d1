#include "experiments/experiment_summary.hpp"

#include <fmt/format.h>

#include <numeric>

namespace stemcrown {
namespace {

struct MeanAndVariance {
  double mean;
  double variance;  // Of that mean.
};

MeanAndVariance average(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += square(value - mean);
  return {mean, squares / (count - 1) / count};
}

// For each value, the share of the sorted others that lie below it. Ties count half.
std::vector<double> placements(const std::vector<double>& values,
                               const std::vector<double>& others) {
  std::vector<double> shares;
  shares.reserve(values.size());
  for (const double value : values) {
    const auto ties = std::ranges::equal_range(others, value);
    shares.push_back((static_cast<double>(ties.begin() - others.begin()) +
                      static_cast<double>(ties.size()) / 2) /
                     static_cast<double>(others.size()));
  }
  return shares;
}

report::Curve roc_curve(const std::vector<double>& shifts, const std::vector<double>& controls) {
  const auto share_from = [](const std::vector<double>& sorted, double threshold) {
    return static_cast<double>(sorted.end() - std::ranges::lower_bound(sorted, threshold)) /
           static_cast<double>(sorted.size());
  };
  std::vector<double> all;
  std::ranges::merge(shifts, controls, std::back_inserter(all));
  report::Curve curve;
  for (std::size_t i = 0; i < all.size(); i += 1 + all.size() / 200)
    curve.push_back({share_from(controls, all[i]), share_from(shifts, all[i])});
  curve.push_back({0, 0});
  return curve;
}

}  // namespace

void SettingSummary::add(std::int64_t replicate, const Measurement& measurement) {
  replicates = replicate;
  if (measurement.measure == "error") ++failed;
  if (!std::isfinite(measurement.value)) return;
  Column& column = columns_[measurement.measure];
  if (std::exchange(column.last, replicate) != replicate)
    column.starts.push_back(column.values.size());
  column.values.push_back(measurement.value);
  column.items.push_back(measurement.item);
}

bool SettingSummary::has_controls() const { return columns_.contains("slowinski_guyer"); }

// Sorted, and greater for more evidence of a shift.
std::vector<double> SettingSummary::evidence(const std::string& measure,
                                             const std::string& item) const {
  const Column& column = columns_.at(measure);
  std::vector<double> values;
  for (std::size_t i = 0; i < column.values.size(); ++i) {
    if (column.items[i] == item)
      values.push_back(measure == "slowinski_guyer" ? -column.values[i] : column.values[i]);
  }
  std::ranges::sort(values);
  return values;
}

std::vector<SettingSummary::Estimate> SettingSummary::estimates() const {
  std::vector<Estimate> found;
  for (const auto& [measure, column] : columns_) {
    if (has_controls()) {  // The error is DeLong's.
      const std::vector<double> shifts = evidence(measure, "shift");
      const std::vector<double> controls = evidence(measure, "control");
      const MeanAndVariance area = average(placements(shifts, controls));
      found.push_back({"auc(" + measure + ")", area.mean,
                       std::sqrt(area.variance + average(placements(controls, shifts)).variance)});
      continue;
    }
    // The nodes of one tree are not independent, so each replicate counts once.
    std::vector<double> means;
    for (std::size_t r = 0; r < column.starts.size(); ++r) {
      const std::size_t end =
          r + 1 < column.starts.size() ? column.starts[r + 1] : column.values.size();
      means.push_back(
          average({column.values.begin() + column.starts[r], column.values.begin() + end}).mean);
    }
    const MeanAndVariance overall = average(means);
    found.push_back({measure, overall.mean, std::sqrt(overall.variance)});
  }
  return found;
}

report::Chart SettingSummary::chart(const std::string& title) const {
  using enum report::Series::Style;
  constexpr std::size_t kMostMarks = 1000;
  report::Chart chart{title, {}, {}, {}, 470, 340};
  const auto diagonal = [&](double end) {
    chart.series.push_back({{{0, 0}, {end, end}}, report::kFaint, kDashes});
  };
  if (has_controls()) {
    chart.x.label = "Share of controls flagged";
    chart.y.label = "Share of shifts found";
    for (const auto& [measure, column] : columns_) {
      chart.series.push_back({roc_curve(evidence(measure, "shift"), evidence(measure, "control")),
                              report::colour(static_cast<int>(chart.series.size())), kLine,
                              measure});
    }
    diagonal(1);
  } else if (columns_.contains("log_ratio")) {
    const bool has_p = columns_.contains("p_value");
    chart.x.label = has_p ? "P-value of the scan" : "Largest log ratio";
    chart.y.label = "Share of trees at or below it";
    const std::vector<double> values = evidence(has_p ? "p_value" : "log_ratio", "tree");
    chart.series.push_back({{}, report::colour(0)});
    for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / kMostMarks) {
      chart.series[0].points.push_back({values[i], (i + 1.0) / static_cast<double>(values.size())});
    }
    if (has_p) diagonal(1);
  } else if (columns_.contains("mean")) {
    const Column& means = columns_.at("mean");
    const bool has_truth =
        columns_.contains("truth") && columns_.at("truth").values.size() == means.values.size();
    chart.x = {.label = has_truth ? "True age" : "Node, children first"};
    chart.y.label = "Mean age and 95% HPD";
    report::Series dots{{}, report::colour(0), kDots};
    for (std::size_t i = 0; i < means.values.size();
         i += 1 + 3 * means.values.size() / kMostMarks) {
      const double x = has_truth ? columns_.at("truth").values[i] : i + 1.0;
      chart.series.push_back(
          {{{x, columns_.at("hpd_low").values[i]}, {x, columns_.at("hpd_high").values[i]}},
           report::colour(0),
           kThinLine});
      dots.points.push_back({x, means.values[i]});
      dots.tips.push_back(means.items[i]);
    }
    chart.series.push_back(dots);
    if (has_truth) diagonal(std::ranges::max(columns_.at("truth").values));
  }
  return chart;
}

}  // namespace stemcrown
