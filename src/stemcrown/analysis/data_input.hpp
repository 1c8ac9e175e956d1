#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stemcrown/analysis/tree_input.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"

namespace stemcrown {

/// One partition of the data, matched to the tips of the tree, which must outlive it.
struct PartitionInput {
  std::string name;  ///< Distinct within an analysis.
  std::string place;
  int sequences = 0;
  double sites = 0;
  std::shared_ptr<const SitePatterns> patterns;
  SubstitutionSpec model;
};

/// Every partition of the config's `data`. Faulty entries are left out and go to `problems`.
std::vector<PartitionInput> read_data(Config& config, const TreeInput& tree, Problems& problems);

}  // namespace stemcrown
