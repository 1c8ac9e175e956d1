#pragma once

#include "dating/analysis.hpp"

namespace stemcrown {

/// What the chains of an analysis gave.
struct Posterior {
  /// The analysis needs no more fitting.
  Posterior(const Analysis& analysis, const SamplerOptions& options, const RunHooks& hooks = {});

  SamplerResult result;
  std::vector<Summary> summaries;      ///< By column.
  std::vector<int> age_columns;        ///< By internal node.
  std::vector<Summary> ages;           ///< By internal node.
  std::vector<int> parameter_columns;  ///< All the others.
};

}  // namespace stemcrown
