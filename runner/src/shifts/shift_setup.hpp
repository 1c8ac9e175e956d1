#pragma once

#include "inputs/tree_input.hpp"
#include "stemcrown/shifts/scan.hpp"

namespace stemcrown {

std::vector<Option> shift_test_options();
std::vector<Option> tested_clade_options();

/// The processes that a test fits: those of the tree prior's type, at its sampling.
RateFamily read_rate_family(const Settings& tree_prior, Context& context);

/// The ages that a tree's lengths give. Throws InputError unless its tips are level, up to
/// rounding.
std::vector<double> read_ages(const TreeInput& input, const Settings& place);

/// What `shifts` is asked.
struct ShiftSetup {
  /// Throws one InputError with every problem found.
  explicit ShiftSetup(Config& config);

  TreeInput input;
  RateFamily family;
  std::vector<double> ages;  ///< Empty for an undated tree.
  std::unique_ptr<const ShiftScan> scan;
  int simulations = 0;
};

}  // namespace stemcrown
