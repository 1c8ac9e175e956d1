#pragma once

#include <span>
#include <string>
#include <vector>

#include "stemcrown/core/age_distribution.hpp"
#include "stemcrown/report/svg.hpp"

namespace stemcrown::report {

using Curve = std::vector<Point>;

/// A density for drawing, over all but the far tails. Empty for a fixed age.
Curve density_curve(const AgeDistribution& distribution);
/// The same from samples, as a smoothed histogram.
Curve density_curve(std::span<const std::span<const double>> samples);

struct Axis {
  std::string label;
  bool reversed = false;  ///< As for ages, which grow to the left.
  bool log = false;
  bool numbers = true;
};

struct Series {
  enum class Style { kLine, kThinLine, kDashes, kArea, kDots };

  Curve points;
  std::string colour;
  Style style = Style::kLine;
  std::string label{};              ///< For the legend.
  std::vector<std::string> tips{};  ///< For dots: one each, or none.
};

/// A plot whose axes fit its series. Points that are not finite are left out.
struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series{};
  double width = 460;
  double height = 260;

  std::string svg() const;
};

}  // namespace stemcrown::report
