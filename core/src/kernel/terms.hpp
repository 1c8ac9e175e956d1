#pragma once

#include "numbering.hpp"
#include "stemcrown/core/dating_kernel.hpp"

namespace stemcrown {

/// What a kernel knows of the ages' prior, by the tree's numbers.
struct DatingKernel::Terms {
  Terms(Tree topology, Numbering numbers, std::shared_ptr<const Diversification> given);

  void add(int v, LogDensity log_density, double spread);
  double log_density(int v, double age) const;
  bool is_fixed(int v) const { return precisions[v] == kInfinity; }

  Tree tree;
  Numbering numbering;
  std::shared_ptr<const Diversification> process;
  double oldest;
  std::vector<LogDensity> factors;  ///< By node; most are empty.
  std::vector<double> precisions;   ///< That those give each log age.
};

}  // namespace stemcrown
