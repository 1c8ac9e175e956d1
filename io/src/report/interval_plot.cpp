#include "stemcrown/report/interval_plot.hpp"

#include <fmt/format.h>

#include "report/axis_scale.hpp"
#include "stemcrown/report/units.hpp"

namespace stemcrown::report {
namespace {

constexpr std::size_t kLongestRowLabel = 40;

// Every end that the axis must hold.
Series bar_ends(const std::vector<IntervalPlot::Row>& rows) {
  Series ends;
  for (const IntervalPlot::Row& row : rows) {
    for (const auto& bar : row.bars) {
      if (!bar) continue;
      for (const double age : {bar->low, bar->high}) {
        if (age > 0 && age < kInfinity) ends.points.push_back({age, 0});
      }
    }
  }
  return ends;
}

// Whether the youngest node would be lost beside the oldest end.
bool needs_logs(const std::vector<IntervalPlot::Row>& rows) {
  constexpr double kWidestSpan = 60;
  double youngest = kInfinity;
  double oldest = 0;
  for (const IntervalPlot::Row& row : rows) {
    for (const auto& bar : row.bars) {
      if (!bar || std::isnan(bar->middle)) continue;
      youngest = std::min(youngest, bar->middle);
      oldest = std::max(oldest, bar->high);
    }
  }
  return oldest > kWidestSpan * youngest;
}

std::string bar_words(const IntervalPlot::Bar& bar) {
  if (bar.high == kInfinity) return "at least " + rounded(bar.low, 4);
  return fmt::format("{} to {}{}", rounded(bar.low, 4), rounded(bar.high, 4),
                     std::isnan(bar.middle) ? "" : ", median " + rounded(bar.middle, 4));
}

}  // namespace

std::string IntervalPlot::svg() const {
  using enum Svg::Anchor;
  constexpr double kWidth = 900;
  constexpr double kBarHeight = 6;
  constexpr std::size_t kRowsForTwoAxes = 20;
  std::vector<std::pair<std::string, std::string>> keys;
  keys.reserve(kinds.size());
  for (const std::string& kind : kinds) keys.emplace_back(kind, colour(std::ssize(keys)));
  double left = 20;
  for (const Row& row : rows)
    left = std::max(left, 16 + text_width(shorten(row.label, kLongestRowLabel)));
  const double right = kWidth - 24;
  const bool has_two_axes = rows.size() > kRowsForTwoAxes;
  const double top = (has_two_axes ? 46 : 30) + Svg::legend_height(right - left, keys);
  const double row_height = 8 + kBarHeight * static_cast<double>(kinds.size());
  const double bottom = top + row_height * static_cast<double>(rows.size());
  const std::vector<Series> ends{bar_ends(rows)};
  const Axis ages{axis, true, needs_logs(rows)};
  const Scale across(ages, ends, &Point::x, left, right);
  const auto place = [&](double age) {
    return age == kInfinity ? left : age > 0 ? across(age) : right;
  };

  Svg svg(kWidth, bottom + 40, title);
  svg.text({left, 14}, title, kStart, 13);
  svg.legend({left, 25}, right - left, keys);
  for (std::size_t i = 0; i < rows.size(); i += 2) {
    const double y = top + row_height * static_cast<double>(i);
    svg.box({0, y}, {right, y + row_height}, "#f5f5f5", 1);
  }
  for (const double age : across.marks(static_cast<int>((right - left) / 80))) {
    svg.line({across(age), top}, {across(age), bottom + 4}, "#dddddd");
    svg.text({across(age), bottom + 12}, fmt::format("{:.6g}", age), kMiddle);
    if (has_two_axes) svg.text({across(age), top - 8}, fmt::format("{:.6g}", age), kMiddle);
  }
  for (double y = top; const Row& row : rows) {
    svg.text({left - 8, y + row_height / 2}, shorten(row.label, kLongestRowLabel), kEnd);
    for (std::size_t k = 0; k < row.bars.size(); ++k) {
      if (!row.bars[k]) continue;
      const Bar& bar = *row.bars[k];
      const double level = y + 4 + kBarHeight * (static_cast<double>(k) + 0.5);
      svg.box({place(bar.high) - 0.5, level - 2.2}, {place(bar.low) + 0.5, level + 2.2},
              keys[k].second, 1, fmt::format("{}, {}: {}", row.label, kinds[k], bar_words(bar)));
      if (std::isnan(bar.middle)) continue;
      svg.line({place(bar.middle), level - 3}, {place(bar.middle), level + 3}, kInk, 1.5);
    }
    y += row_height;
  }
  svg.text({(left + right) / 2, bottom + 29},
           shorten(axis, 40) + (ages.log ? ", on a log scale" : ""), kMiddle);
  return svg.finish();
}

}  // namespace stemcrown::report
