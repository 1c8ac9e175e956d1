#include "stemcrown/core/engine/log_curve.hpp"

#include <optional>
#include <stdexcept>

#include "engine/monotone.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

constexpr std::size_t kMaxFittedPieces = 100'000;
constexpr double kMostGrowth = 8;

double value_in(const LogCurve::Piece& piece, double age) {
  if (piece.constant) return piece.series.coefficients[0];
  return piece.series.at((age - piece.low) / (piece.high - piece.low));
}

std::optional<LogCurve::Piece> join_pieces(const LogCurve::Piece& a, const LogCurve::Piece& b,
                                           double tolerance) {
  if (a.high != b.low || b.high == kInfinity) return std::nullopt;
  const double share = (a.high - a.low) / (b.high - a.low);
  panel::Values values{};
  panel::Values from_b{};
  // Each side's polynomial is used only at the points that lie within it.
  panel::add_values(a.series, 0, 1 / share, 1, values);
  panel::add_values(b.series, -share / (1 - share), 1 / (1 - share), 1, from_b);
  for (int i = 0; i < panel::kPoints; ++i) {
    if (panel::points()[i] > share) values[i] = from_b[i];
  }
  const LogCurve::Piece joined{a.low, b.high, panel::to_series(values)};
  const double allowed = std::max(
      tolerance / 2, kRoundingNoise * std::min(std::abs(values[0]), std::abs(values.back())));
  if (!(joined.series.tail() <= allowed)) return std::nullopt;
  for (const auto& [part, start, width] : {std::tuple{&a, 0.0, share}, {&b, share, 1 - share}}) {
    panel::Values error{};
    panel::add_values(joined.series, start, width, 1, error);
    panel::add_values(part->series, 0, 1, -1, error);
    for (const double e : error) {
      if (!(std::abs(e) <= allowed)) return std::nullopt;
    }
  }
  return joined;
}

}  // namespace

std::size_t LogCurve::find(double age) const {
  return std::partition_point(pieces.begin(), pieces.end(),
                              [&](const Piece& piece) { return piece.high < age; }) -
         pieces.begin();
}

double LogCurve::at(double age) const {
  const std::size_t index = find(age);
  if (index == pieces.size() || age < pieces[index].low) return -kInfinity;
  const Piece& piece = pieces[index];
  const double value = value_in(piece, age);
  if (index > 0 || power == 0) return value;
  return value + power * std::log((age - piece.low) / (piece.high - piece.low));
}

double LogCurve::invert(double value) const {
  const auto found = std::partition_point(pieces.begin(), pieces.end() - 1, [&](const Piece& p) {
    double at_end = 0;
    for (int k = panel::kPoints - 1; k >= 0; --k) at_end += p.series.coefficients[k];
    return at_end < value;
  });
  const Piece& piece = *found;
  if (piece.constant) return piece.low;
  double x = 0;
  if (found == pieces.begin() && power > 0) {
    const auto in_log = [&](double y) {
      const double at = std::exp(y);
      const auto [level, slope] = piece.series.with_slope(at);
      return std::array{level + power * y - value, power + at * slope};
    };
    constexpr double kLogTiny = -700;
    const double guess = (value - piece.series.at(1)) / power;
    x = std::exp(solve_increasing(in_log, kLogTiny, 0, std::clamp(guess, kLogTiny, 0.0)));
  } else {
    const auto offset = [&](double at) {
      const auto [level, slope] = piece.series.with_slope(at);
      return std::array{level - value, slope};
    };
    const auto& c = piece.series.coefficients;
    const double guess = c[1] > 0 ? 0.5 + (value - c[0]) / (2 * c[1]) : 0.5;
    x = solve_increasing(offset, 0, 1, std::clamp(guess, 0.0, 1.0));
  }
  return piece.low + x * (piece.high - piece.low);
}

void LogCurve::extend(double low, double high, double value) {
  if (!pieces.empty() && pieces.back().constant && pieces.back().high == low &&
      pieces.back().series.coefficients[0] == value) {
    pieces.back().high = high;
  } else {
    pieces.push_back({low, high, {{value}}, true});
  }
}

void LogCurve::coarsen(double tolerance) {
  const std::size_t first = power == 0 ? 0 : 1;
  std::size_t kept = first;
  for (std::size_t next = first; next < pieces.size(); ++next) {
    const auto joined =
        kept > first ? join_pieces(pieces[kept - 1], pieces[next], tolerance) : std::nullopt;
    if (joined) {
      pieces[kept - 1] = *joined;
    } else {
      pieces[kept++] = pieces[next];
    }
  }
  pieces.resize(kept);
}

LogCurve fit_log_curve(const LogFunction& function, const std::vector<double>& cuts, double power,
                       double tolerance) {
  LogCurve curve;
  std::vector<double> ends(cuts.rbegin(), cuts.rend() - 1);
  for (double low = cuts.front(); !ends.empty();) {
    const double high = ends.back();
    const double edge = low == cuts.front() ? power : 0;
    panel::Values values;
    double least = kInfinity;
    double most = -kInfinity;
    for (int i = 0; i < panel::kPoints; ++i) {
      const double value = function(low, (high - low) * panel::points()[i]);
      if (!(value < kInfinity)) throw InputError("a density or a rate is not a finite number");
      values[i] = value - edge * panel::log_points()[i];
      least = std::min(least, values[i]);
      most = std::max(most, values[i]);
    }
    if (least > -kInfinity) {
      const panel::Series series = panel::to_series(values);
      // Rounding, of the values and of the ages they were taken at, limits what can be asked.
      const double noise =
          8 * kEpsilon *
          (std::max(-least, most) + 5 * std::abs(edge) + (most - least) * high / (high - low));
      const double allowed = std::max(tolerance, noise);
      const auto fits_at = [&](double x) {
        const double power_term = edge == 0 ? 0 : edge * std::log(x);
        return std::abs(function(low, (high - low) * x) - power_term - series.at(x)) <=
               panel::kEdgeAllowance * (allowed + kEpsilon * std::abs(power_term));
      };
      // The rounding of a piece's largest values must not swamp its smallest.
      const double smallest = std::max({least, -most, 0.0});
      const bool lopsided = 8 * kEpsilon * (std::max(-least, most) - kMostGrowth * smallest) >
                            kMostGrowth * tolerance;
      if (panel::can_split(low, high) &&
          (series.tail() > allowed || lopsided ||
           !std::ranges::all_of(panel::edge_points(low, high), fits_at))) {
        ends.push_back(panel::split_point(low, high));
        continue;
      }
      if (low == cuts.front()) curve.power = edge;
      if (most - least <= std::min(noise, tolerance) && edge == 0) {
        curve.extend(low, high, series.coefficients[0]);
      } else {
        curve.pieces.push_back({low, high, series});
      }
    } else if (most > -kInfinity && panel::can_split(low, high)) {
      ends.push_back(panel::split_point(low, high));
      continue;
    }
    if (curve.pieces.size() > kMaxFittedPieces) {
      throw InputError("a density or a rate curve is too rough to integrate; smooth it");
    }
    low = high;
    ends.pop_back();
  }
  return curve;
}

std::vector<double> cuts_between(double low, double high, std::vector<double> inner) {
  std::erase_if(inner, [&](double age) { return !(age > low && age < high); });
  inner.insert(inner.end(), {low, high});
  std::sort(inner.begin(), inner.end());
  inner.erase(std::unique(inner.begin(), inner.end()), inner.end());
  return inner;
}

}  // namespace stemcrown
