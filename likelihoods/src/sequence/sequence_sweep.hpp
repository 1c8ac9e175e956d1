#pragma once

#include <array>
#include <optional>
#include <vector>

#include "sequence/messages.hpp"

namespace stemcrown {

/// The sweep of BranchLikelihood. A node's *outside* is, at each of its sites, the likelihood of
/// all the tips that are not below it. A trial needs only a new message, and its product with the
/// outside, at the node in focus or at the ancestor that the SweepPlan names.
class SequenceSweep {
 public:
  SequenceSweep(const SitePatterns& patterns, Messages& messages);

  /// Suits it to the tree as that is now.
  void plan();
  bool running() const { return focus_ != tree_.root(); }
  /// No message is stale when the sweep starts, nor after finish().
  void focus(int v);
  double try_branch(double length);
  double try_node(double length, double left, double right);
  void accept_trial();
  void finish();

 private:
  /// A node whose outside is still needed. A second child takes over its parent's level.
  struct Level {
    Partials outside;
    /// The sum over the node's sites, less `gain_`: so it stays true as trials are accepted.
    std::optional<double> base;
    /// In the units of the outside. Empty without invariant sites.
    AlignedDoubles floors{};

    double* floors_or_null() { return floors.empty() ? nullptr : floors.data(); }
  };
  struct Trial {
    double length;
    std::optional<std::array<double, 2>> below;
    SiteSum sum;
  };

  void refresh_up_to(int ancestor);
  void load_outside(int v, bool sibling_follows);
  void load_floors(int v);
  void descend(int v, const Partials& above, Level& level);
  Level& level() { return levels_[depths_[holders_[focus_]]]; }
  SiteSum sum_sites(const Partials& message);
  double score(double length, std::optional<std::array<double, 2>> below);

  const Tree& tree_;
  const SiteRepeats& repeats_;
  Messages& messages_;
  std::size_t pattern_count_;
  std::vector<int> holders_;
  std::vector<int> depths_;  // Each holder's level.
  std::vector<Level> levels_;
  int focus_;
  double gain_ = 0;  // Of the trials accepted in this sweep.
  bool keep_exponents_ = false;
  std::optional<Trial> trial_;
  Partials trial_message_;
  std::array<Partials, 2> trial_below_;
  std::array<Partials, 2> carried_;
};

}  // namespace stemcrown
