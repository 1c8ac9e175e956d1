#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "hessian/block_tree.hpp"
#include "sequence/partials.hpp"
#include "sequence/tile_loops.hpp"
#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

namespace stemcrown {

/// The likelihood of a few sites at a time, and its derivatives in the branch lengths. Its memory
/// does not grow with the alignment.
class TilePruning {
 public:
  using PerSite = std::array<double, kTileSites>;

  /// A model on the tree. Matrices are stored by node, then category, then row.
  struct Process {
    SubstitutionModel model;
    AlignedDoubles prior{};  ///< A tile.
    std::vector<double> rates{}, transposed_rates{};
    std::vector<double> transitions{}, transposed_transitions{};
  };

  TilePruning(const SitePatterns& patterns, const BlockTree& tree, int categories);

  /// With one length for each branch of the block.
  Process make_process(const SubstitutionParameters& parameters,
                       std::span<const double> lengths) const;

  // Each step below needs the one before it, with the same process.

  /// The patterns from this one on. Beyond the last, the tile is gaps, with weight 0.
  void load(int first);
  const PerSite& weights() const { return weights_; }
  /// Each site's log-likelihood; not finite if the site is impossible.
  PerSite ascend(const Process& process);
  /// Writes the derivatives of those in branch i to the sites from scores[i * stride].
  void descend(const Process& process, double* scores, int stride);
  /// Adds the weighted sum of L''/L, for the likelihood L of a site, to the upper triangle of a
  /// matrix over the branches, stored row by row.
  void add_second_derivatives(const Process& process, double* matrix);

 private:
  // In preorder. Node 0 is a root between the block's top, which is node 1, and its third child.
  // Those two have no length, so branch i of the block is above node i + kFirstBranch.
  struct Node {
    int tip = -1;
    int right = 0;  // The left child is the next node.
    int end = 0;    // Of the subtree.
    bool scaled = false;
  };
  static constexpr int kFirstBranch = 2;
  // So many rows stay in the cache while the other side of a node passes by.
  static constexpr int kBatch = 12;

  int node_count() const { return static_cast<int>(nodes_.size()); }
  double* tile(AlignedDoubles& tiles, int v) const { return &tiles[v * tile_size_]; }
  const double* matrices(const std::vector<double>& all, int v) const {
    return &all[v * matrices_size_];
  }
  void apply(const double* matrix, const double* in, double* out) const {
    loops_->join(matrix, {in}, {ones_.data(), true}, out);
  }
  void normalise(int v, PerSite& logs);
  void outside_below(const Process& process, int v, double* out);
  void add_products(const double* tiles, int count, int first, int end, double* rows);
  void add_pairs_across(const Process& process, int v, double* matrix);
  void carry_up(const Process& process, int v);

  const SitePatterns& patterns_;
  int states_;
  std::size_t tile_size_;
  std::size_t matrices_size_;
  std::unique_ptr<TileLoops> loops_;
  std::vector<Node> nodes_;
  PerSite weights_{};
  std::array<std::uint32_t, kTileSites> shared_states_{};
  std::vector<PerSite> factors_;  // By which each scaled node's message was multiplied.
  AlignedDoubles ones_, letters_, scratch_;
  // At the top of each branch: the likelihood of the tips below it, that of the others, and the
  // derivative of the first. Each site's message and outside have as their dot product the
  // chance, given its letters, that the site is not invariant.
  AlignedDoubles messages_, outsides_, slopes_;
  AlignedDoubles weighted_slopes_;
};

}  // namespace stemcrown
