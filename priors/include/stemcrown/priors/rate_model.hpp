#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "stemcrown/core/varying_rates.hpp"
#include "stemcrown/priors/parameter.hpp"

namespace stemcrown {

/// A rate as a function of age, whose value at age 0 may be estimated.
struct CurveSpec {
  ParameterSpec present;
  std::function<RateCurve(double present)> make;
};

/// A family of diversification models, with a value or a prior for each parameter.
struct RateModel {
  struct Entry {
    ParameterSpec spec;
    bool per_time = true;  ///< A rate, as opposed to a fraction.
    /// For a death rate written as a fraction of a birth rate: the index of that birth rate.
    int fraction_of = -1;
    std::string product_name{};  ///< The name of that death rate.
  };

  std::vector<Entry> entries;
  /// From one value per entry.
  std::function<std::shared_ptr<const Diversification>(std::span<const double>)> make;

  /// The indices of the estimated entries.
  std::vector<int> free_entries() const;
  /// Each entry's fixed value, or the median of its prior.
  std::vector<double> medians() const;

  /// A model with no parameters.
  static RateModel fixed(std::shared_ptr<const Diversification> model);
};

}  // namespace stemcrown
