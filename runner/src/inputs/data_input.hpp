#pragma once

#include <memory>
#include <string>
#include <vector>

#include "inputs/alignment_input.hpp"
#include "inputs/tree_input.hpp"
#include "stemcrown/likelihoods/hessian/fit.hpp"
#include "stemcrown/likelihoods/hessian/quadratic_likelihood.hpp"
#include "stemcrown/likelihoods/length_likelihood.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"

namespace stemcrown {

/// One partition of the data, matched to the tips of the tree, which must outlive it.
struct PartitionInput {
  std::string name;  ///< Distinct within an analysis.
  std::string place;
  int sequences = 0;
  double sites = 0;  ///< 0 for a Hessian from a file.
  /// The likelihood is the approximation if there is one, and otherwise that of the patterns.
  std::shared_ptr<const SitePatterns> patterns{};
  SubstitutionSpec model{};
  std::optional<Approximation> approximation{};
  /// Whether the patterns are to give way to an approximation, whether that is the plain
  /// quadratic, and the fit that then made it.
  bool approximate = false;
  bool plain = false;
  std::shared_ptr<const PartitionFit> fit{};
  /// In place of all those, for a tree with branch lengths.
  std::shared_ptr<const ObservedLengths> lengths{};
  /// By tip, for an alignment: whether it has a sequence there, be it only gaps.
  std::vector<bool> has_sequence{};
  /// The settings of its model, with their defaults, if the config's entry does not hold them.
  std::shared_ptr<const Json> own_model{};
  /// For discrete characters, whose `patterns` are then its whole().
  std::shared_ptr<const CharacterPatterns> characters{};
  std::uint64_t digest = 0;  ///< See data_digest.hpp.

  bool has_data(int v) const {
    if (lengths) return lengths->has_data[v];
    return approximation ? approximation->has_data(v) : patterns->has_data(v);
  }
};

/// Every partition of the config's `data`. Faulty entries are left out and go to `problems`.
std::vector<PartitionInput> read_data(Config& config, const TreeInput& tree, Problems& problems,
                                      const HeldAlignment* held = nullptr);

struct PartitionSize {
  std::string name;
  std::size_t sequences;
  double sites;  ///< 0 for a Hessian.
  std::string kind;
};

/// The partitions of one entry of `data`, without regard to any tree.
std::vector<PartitionSize> measure_data(Settings& entry, Context& context);

/// Adds what the surface has to tell the user to the context.
void pass_on_remarks(const QuadraticSurface& surface, Context& context);

}  // namespace stemcrown
