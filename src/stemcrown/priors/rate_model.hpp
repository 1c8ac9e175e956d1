#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "stemcrown/core/diversification.hpp"
#include "stemcrown/priors/parameter.hpp"

namespace stemcrown {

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
