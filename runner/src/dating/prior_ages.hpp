#pragma once

#include "dating/dating_report.hpp"

namespace stemcrown {

std::vector<Option> prior_options();

/// `settings` is the validated section `prior`.
AveragedPrior averaged_prior(const Analysis& analysis, const Settings& settings, int threads,
                             Listener& listener);

/// What is reported of every internal node.
struct NodeDistributions {
  std::vector<Summary> summaries;
  std::vector<std::vector<double>> cdfs;
  std::vector<std::vector<double>> densities;
  std::map<int, AgeDistribution> calibrated;
  AveragedPrior::Accuracy accuracy{};
};

/// With the distribution functions and densities at `ages`. `page`, if any, is offered each
/// density.
NodeDistributions describe_nodes(AveragedPrior& prior, const Analysis& analysis,
                                 const std::vector<double>& ages = {},
                                 DatingReport* page = nullptr);

}  // namespace stemcrown
