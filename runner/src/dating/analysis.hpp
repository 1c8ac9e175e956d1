#pragma once

#include <memory>
#include <vector>

#include "dating/tree_prior_input.hpp"
#include "inputs/tip_age_input.hpp"
#include "stemcrown/core/pulse.hpp"

namespace stemcrown {

std::vector<Option> mcmc_options();

/// A dating analysis, read from a config and found to be sound.
class Analysis {
 public:
  enum class Scope { kPrior, kPosterior };

  /// Throws one InputError with every problem found. The prior needs the data only to guess the
  /// age of a root that nothing limits.
  Analysis(Config& config, Scope scope, const HeldAlignment* held = nullptr);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const TreeInput& input() const { return *input_; }
  const std::shared_ptr<const TreeInput>& shared_input() const { return input_; }
  /// If the topology moves, only its kept clades mean anything.
  const Tree& tree() const { return input_->tree(); }
  /// Null if it is fixed.
  const FreeTopology* topology() const { return ages_->topology.get(); }
  /// Whether the chains log the age of this internal node or stem.
  bool has_column(int v) const {
    return topology() == nullptr || v > tree().root() || topology()->clades.is_crown(v);
  }
  const TreePriorSpec& tree_prior() const { return *ages_->spec; }
  const TreePriorInput& age_prior() const { return *ages_; }
  /// The calibrations as the user wrote them. Under `matched`, tree_prior() has others.
  const CalibratedTree& written() const { return *ages_->written; }
  const std::optional<Calendar>& calendar() const { return tip_ages_->calendar; }
  double dispersion() const { return dispersion_; }
  /// Of this many samples, one goes into a chain's file of trees.
  int samples_per_tree() const { return samples_per_tree_; }
  const std::vector<PartitionInput>& partitions() const { return partitions_; }
  const SamplerOptions& sampler_options() const { return sampler_options_; }
  /// The standard error that is wanted of the marginal likelihood, if that is wanted.
  std::optional<double> marginal_error() const { return marginal_error_; }

  /// Whether any likelihood counts. If not, a run samples the prior.
  bool has_data() const { return has_data_; }
  /// Whether an alignment is still to be approximated.
  bool needs_fit() const;
  /// Approximates those alignments, which may take long. It comes before build().
  void fit(Config& config, int threads, const Pulse& pulse = {});

  /// Sets up one chain.
  void build(Model& model) const;
  /// The same with other factors for the partitions. A move that then has nothing to do is left
  /// out.
  void build_with(Model& model, const std::function<void()>& add_partitions) const;
  /// The first part of that: the dated tree and its prior, with no moves.
  void add_age_prior(Model& model) const;

 private:
  struct ListedMove {
    MoveMaker make;
    double frequency;
    std::string refusal;  // If it has nothing to move.
  };

  Analysis(Config& config, Scope scope, const HeldAlignment* held, Problems&& problems);

  void check_support(const Settings& item, const char* kind, Config& config) const;
  void read_dispersion(Config& config);
  void read_clock(Config& config);
  void read_mcmc(Config& config);
  ListedMove read_move(const Settings& item, Context& context) const;
  void read_marginal_likelihood(const Settings& mcmc);
  /// Returns the first listed move that had nothing to move, or null.
  const ListedMove* assemble(Model& model, const std::function<void()>& add_partitions) const;
  void start_by_parsimony();
  bool has_likelihood_factor() const;

  std::shared_ptr<const TreeInput> input_;
  std::shared_ptr<const TipAgeInput> tip_ages_;
  std::optional<TreePriorInput> ages_;
  std::vector<PartitionInput> partitions_;
  double dispersion_ = 0;
  int samples_per_tree_ = 1;
  bool has_data_ = false;
  bool prior_only_ = false;
  bool drops_all_likelihoods_ = false;
  Installer clock_;
  std::vector<Installer> factors_;
  Installer automatic_moves_;
  std::vector<ListedMove> moves_;
  std::optional<double> marginal_error_;
  SamplerOptions sampler_options_;
};

}  // namespace stemcrown
