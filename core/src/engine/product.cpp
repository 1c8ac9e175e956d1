#include "stemcrown/core/engine/product.hpp"

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {

void Product::multiply(const LogCurve& curve, double exponent) {
  const auto same = std::find_if(terms_.begin(), terms_.end(),
                                 [&](const Term& term) { return term.curve == &curve; });
  if (same == terms_.end()) {
    if (exponent != 0) terms_.push_back({&curve, exponent});
    return;
  }
  same->exponent += exponent;
  if (same->exponent == 0) terms_.erase(same);
}

void Product::divide(const Product& other) {
  for (const Term& term : other.terms_) multiply(*term.curve, -term.exponent);
  log_constant_ -= other.log_constant_;
}

double Product::log_at(double age) const {
  double sum = log_constant_;
  for (const Term& term : terms_) {
    const double value = term.curve->at(age);
    if (value == -kInfinity) return value;
    sum += term.exponent * value;
  }
  return sum;
}

std::vector<double> Product::cuts(double low, double high) const {
  std::vector<double> ages;
  for (const Term& term : terms_) {
    const auto& pieces = term.curve->pieces;
    for (std::size_t i = term.curve->find(low); i < pieces.size() && pieces[i].low < high; ++i) {
      if (ages.empty() || ages.back() != pieces[i].low) ages.push_back(pieces[i].low);
      ages.push_back(pieces[i].high);
    }
  }
  return cuts_between(low, high, std::move(ages));
}

Product::Sample Product::sample(double low, double high) const {
  Sample result;
  result.values.fill(log_constant_);
  double size = std::abs(log_constant_);
  for (const auto& [curve, exponent] : terms_) {
    const std::size_t index = curve->find(high);
    if (index == curve->pieces.size() || curve->pieces[index].low > low) {
      result.zero = true;
      return result;
    }
    const LogCurve::Piece& piece = curve->pieces[index];
    const auto& c = piece.series.coefficients;
    size += std::abs(exponent) * (std::abs(c[0]) + std::abs(c[1]));
    if (piece.constant) {
      for (double& value : result.values) value += exponent * c[0];
      continue;
    }
    const double start = (low - piece.low) / (piece.high - piece.low);
    const double width = (high - low) / (piece.high - piece.low);
    panel::add_values(piece.series, start, width, exponent, result.values);
    if (index > 0 || curve->power == 0) continue;

    const double power = exponent * curve->power;
    panel::Values logs;
    if (start == 0) {
      result.power += power;
      logs.fill(std::log(width));
    } else {
      for (int i = 0; i < panel::kPoints; ++i) {
        logs[i] = std::log(start + width * panel::points()[i]);
      }
      result.roughness += std::abs(power) * panel::tail(logs);
    }
    for (int i = 0; i < panel::kPoints; ++i) result.values[i] += power * logs[i];
    size += std::abs(power) * (1 - logs[0]);
  }
  result.noise = kRoundingNoise * size;
  return result;
}

}  // namespace stemcrown
