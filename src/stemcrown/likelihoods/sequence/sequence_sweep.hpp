#pragma once

#include <array>
#include <optional>
#include <vector>

#include "stemcrown/likelihoods/sequence/messages.hpp"

namespace stemcrown {

/// The sweep of BranchLikelihood. For the node in focus it holds, at each of that node's sites,
/// the likelihood of all the tips that are not below it: the *outside*. A trial then needs only
/// the node's new message, and one product with the outside for each site.
class SequenceSweep {
 public:
  SequenceSweep(const SitePatterns& patterns, Messages& messages);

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
  };
  struct Trial {
    double length;
    std::optional<std::array<double, 2>> below;
    SiteSum sum;
  };

  void refresh_up_to(int ancestor);
  void load_outside(int v, const Partials& above);
  SiteSum sum_sites(const Partials& message);
  double score(double length, std::optional<std::array<double, 2>> below);

  const Tree& tree_;
  const SiteRepeats& repeats_;
  Messages& messages_;
  std::size_t pattern_count_;
  std::vector<Level> levels_;
  int depth_ = 0;
  int focus_;
  double gain_ = 0;  // Of the trials accepted in this sweep.
  bool keep_exponents_ = false;
  std::optional<Trial> trial_;
  Partials trial_message_;
  std::array<Partials, 2> trial_below_;
};

}  // namespace stemcrown
