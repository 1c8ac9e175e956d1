#pragma once

// Checks any move on the ages against the exact marginals of a calibrated prior.

#include "stemcrown/core/marginals.hpp"
#include "stemcrown/mcmc/move_check.hpp"
#include "stemcrown/priors/tree_prior.hpp"

namespace stemcrown::test {

/// Six tips, with hard bounds, a soft minimum and a lognormal root.
inline std::shared_ptr<const CalibratedTree> example_calibrated_tree() {
  return std::make_shared<const CalibratedTree>(
      Tree(std::vector{7, 6, 6, 9, 8, 8, 7, 10, 9, 10, kNoNode}),
      std::vector<Calibration>{{.node = 6, .min = 1, .max = 4},
                               {.node = 9, .density = density::soft_min(3)},
                               {.node = 10, .density = density::lognormal(2, 0.4)}});
}

/// The move is right if the report has no faults, and worth having if it `moved` many chains.
inline MoveReport check_against_prior(
    const MoveMaker& make,
    const std::shared_ptr<const CalibratedTree>& calibrated = example_calibrated_tree(),
    const std::shared_ptr<const Diversification>& process = std::make_shared<BirthDeath>(0.4, 0.1),
    const MoveCheckOptions& options = {.chains = 4000}) {
  std::vector<KnownMean> known;
  for_each_marginal(
      ExactPrior(*calibrated, process), Nodes::kAll, [&](int v, const AgeDistribution& marginal) {
        if (marginal.fixed_age()) return;
        std::ranges::copy(known_distribution("age(" + std::to_string(v) + ")",
                                             [marginal](double age) { return marginal.cdf(age); }),
                          std::back_inserter(known));
      });
  const auto spec =
      std::make_shared<const TreePriorSpec>(TreePriorSpec{calibrated, RateModel::fixed(process)});
  return check_moves([&](Model& model) { model.add_factor<TreePrior>(model, spec); }, {make}, known,
                     options)[0];
}

}  // namespace stemcrown::test
