#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "config/config.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"
#include "stemcrown/priors/rate_model.hpp"
#include "stemcrown/simulation/shifted_trees.hpp"

namespace stemcrown {

std::vector<Option> simulate_options();
std::vector<Option> simulated_shift_options();

struct Replicate {
  ShiftedTree tree;
  std::vector<std::string> names{};  ///< Of the tips.
  std::map<std::string, double> parameters{};
  std::vector<double> rates{};  ///< By node; empty without a clock.
  std::optional<Alignment> alignment{};
  Json calibrations = Json::array();
  std::optional<Alignment> characters{};  ///< Those of the key `characters`.
  Json tip_ages = Json::array();

  /// Two tips whose common ancestor is v, or the tip itself.
  std::vector<std::string> taxa(int v) const;
  std::string newick(bool with_durations) const;
};

/// What a config's `simulate`, `tree_prior` and `clock` describe. Parameters that are densities are
/// drawn anew for each replicate. Threads may share it.
class Simulator {
 public:
  explicit Simulator(Config& config);

  const TreeRecipe& recipe() const { return recipe_; }
  bool makes_alignment() const { return sites_ > 0; }
  bool makes_inputs() const {
    return calibrations_ > 0 || sites_ > 0 || characters_ > 0 || has_fossils_;
  }
  bool makes_characters() const { return characters_ > 0; }

  /// A `control` has the lineages of the shifts picked, but left as they are.
  Replicate make(Rng& rng, const Pulse& pulse, bool control = false) const;
  /// A config that dates the replicate under the model that made it.
  Json dating_config(const Replicate& replicate, const std::string& alignment_path,
                     const std::string& characters_path = {}) const;

 private:
  void read_clock(Config& config);
  void read_matrices(Settings& settings, Config& config);
  /// Returns the lengths of the branches, for each matrix.
  std::vector<std::vector<double>> add_rates(Replicate& replicate, Rng& rng) const;
  void add_calibrations(Replicate& replicate, Rng& rng) const;
  void add_tip_ages(Replicate& replicate, Rng& rng) const;
  Alignment make_matrix(const SubstitutionSpec& model, int sites, std::span<const double> lengths,
                        const std::string& suffix, Replicate& replicate, Rng& rng,
                        const Pulse& pulse) const;

  Json written_;  // The config, with its defaults.
  TreeRecipe recipe_;
  std::vector<RateModel> processes_;  // The background's, and each shift's.
  int calibrations_ = 0;
  double width_ = 0;
  bool has_fossils_ = false;
  double fossil_range_ = 0;
  int sites_ = 0;
  Installer clock_;
  SubstitutionSpec model_;
  int characters_ = 0;
  SubstitutionSpec character_model_;
  MkProcess mk_;
};

}  // namespace stemcrown
