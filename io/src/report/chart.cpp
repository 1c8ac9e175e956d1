#include "stemcrown/report/chart.hpp"

#include <fmt/format.h>

#include "report/axis_scale.hpp"

namespace stemcrown::report {
namespace {

constexpr double kTailLeftOut = 0.002;

// The heights of equal bins, as a line that starts and ends at zero.
Curve through_bins(double low, double high, const std::vector<double>& masses) {
  const double width = (high - low) / static_cast<double>(masses.size());
  Curve curve{{low, 0}, {low, masses.front() / width}};
  for (std::size_t i = 0; i < masses.size(); ++i) {
    curve.push_back({low + (static_cast<double>(i) + 0.5) * width, masses[i] / width});
  }
  curve.insert(curve.end(), {{high, masses.back() / width}, {high, 0}});
  return curve;
}

void draw_series(Svg& svg, const Series& series, const Scale& x, const Scale& y) {
  using enum Series::Style;
  Curve pixels;
  for (std::size_t i = 0; i < series.points.size(); ++i) {
    const Point pixel{x(series.points[i].x), y(series.points[i].y)};
    if (!std::isfinite(pixel.x + pixel.y)) continue;
    pixels.push_back(pixel);
    if (series.style == kDots)
      svg.dot(pixel, 3, series.colour, series.tips.empty() ? "" : series.tips[i]);
  }
  if (series.style == kArea) {
    svg.area(pixels, series.colour, 0.3);
  } else if (series.style != kDots) {
    svg.line(pixels, series.colour, series.style == kThinLine ? 0.6 : 1.6, series.style == kDashes);
  }
}

}  // namespace

Curve density_curve(const AgeDistribution& distribution) {
  constexpr int kBins = 60;
  const double low = distribution.quantile(kTailLeftOut);
  // Some calibrations have tails so long that the rest would be a spike.
  const double high = std::min(distribution.quantile(1 - kTailLeftOut),
                               low + 8 * (distribution.quantile(0.75) - low));
  if (!(high > low)) return {};
  std::vector<double> masses(kBins);
  for (int i = 0; i < kBins; ++i) {
    masses[i] = distribution.cdf(std::lerp(low, high, (i + 1.0) / kBins)) -
                distribution.cdf(std::lerp(low, high, 1.0 * i / kBins));
  }
  return through_bins(low, high, masses);
}

Curve density_curve(std::span<const std::span<const double>> samples) {
  constexpr std::size_t kEnough = 5000;
  std::vector<double> values;
  for (const auto& chain : samples) {
    for (std::size_t i = 0; i < chain.size(); i += 1 + chain.size() / kEnough)
      values.push_back(chain[i]);
  }
  if (values.empty()) return {};
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const auto skipped = static_cast<std::size_t>(kTailLeftOut * count);
  const double low = values[skipped];
  const double high = values[values.size() - 1 - skipped];
  if (!(high > low)) return {};
  const int bins = std::clamp(static_cast<int>(2.5 * std::cbrt(count)), 4, 60);
  std::vector<double> masses(bins);
  for (const double value : std::span(values).subspan(skipped, values.size() - 2 * skipped)) {
    const int bin = std::min(bins - 1, static_cast<int>((value - low) / (high - low) * bins));
    for (const int offset : {-1, 0, 0, 1})
      masses[std::clamp(bin + offset, 0, bins - 1)] += 0.25 / count;
  }
  return through_bins(low, high, masses);
}

std::string Chart::svg() const {
  using enum Svg::Anchor;
  std::vector<std::pair<std::string, std::string>> keys;
  for (const Series& own : series) {
    if (!own.label.empty()) keys.emplace_back(own.label, own.colour);
  }
  const double left = y.numbers ? 68 : 28;
  const double right = width - 16;
  const double top = 30 + Svg::legend_height(right - left, keys);
  const double bottom = top + height - 70;
  Svg svg(width, bottom + 40, title);
  svg.text({left, 14}, shorten(title, static_cast<std::size_t>((right - left) / 6.5)), kStart, 13);
  svg.legend({left, 25}, right - left, keys);
  const Scale across(x, series, &Point::x, left, right);
  const Scale up(y, series, &Point::y, bottom, top);
  for (const double value : across.marks(static_cast<int>(width / 80))) {
    svg.line({across(value), top}, {across(value), bottom + 4}, "#e6e6e6");
    svg.text({across(value), bottom + 12}, fmt::format("{:.6g}", value), kMiddle);
  }
  for (const double value : up.marks(4)) {
    svg.line({left - 4, up(value)}, {right, up(value)}, "#e6e6e6");
    svg.text({left - 6, up(value)}, fmt::format("{:.6g}", value), kEnd);
  }
  for (const Series& own : series) draw_series(svg, own, across, up);
  svg.line(std::array{Point{left, top}, Point{left, bottom}, Point{right, bottom}}, kFaint);
  svg.text({(left + right) / 2, bottom + 29}, shorten(x.label, 60), kMiddle);
  svg.text({10, (top + bottom) / 2}, shorten(y.label, 36), kMiddle, 11, kInk, -90);
  return svg.finish();
}

}  // namespace stemcrown::report
