#pragma once

#include <optional>
#include <vector>

#include "stemcrown/core/alignment.hpp"
#include "stemcrown/likelihoods/sequence/site_patterns.hpp"
#include "stemcrown/likelihoods/sequence/substitution_model.hpp"
#include "stemcrown/mcmc/registry.hpp"
#include "stemcrown/priors/parameter.hpp"

namespace stemcrown {

/// A substitution model with a value or a prior for each parameter.
struct SubstitutionSpec {
  /// A parameter that sets some exchangeabilities: part i sets those at places[i].
  struct Exchange {
    ParameterSpec spec;
    std::vector<std::vector<int>> places;
    std::vector<std::string> part_names{};
  };

  /// One number of the model: the gamma shape, or one part of an Exchange.
  struct Slot {
    ParameterSpec spec;
    std::vector<int> places{};  ///< Of the exchangeabilities that it sets; none for the shape.
    int part = 0;
    std::vector<std::string> part_names{};

    /// Whether it is one of several parts, whose shares have a flat prior.
    bool is_share() const { return part_names.size() > 1; }
    bool is_estimated() const { return spec.is_free() || is_share(); }
    double get(const SubstitutionParameters& values) const;
    void set(SubstitutionParameters& values, double value) const;
  };

  Alphabet alphabet = Alphabet::kDna;
  /// What no parameter sets. Without frequencies, those of the data are used.
  SubstitutionParameters base;
  std::vector<Exchange> exchanges{};
  ParameterSpec gamma_shape{"gamma_shape", 1};

  /// Those of the exchanges in order, and then the shape.
  std::vector<Slot> slots() const;
  /// The parameters that are estimated.
  std::vector<std::string> free_names() const;
  /// For this partition, with every estimated parameter at its prior median.
  SubstitutionParameters starting_values(const SitePatterns& patterns) const;
};

void register_substitution_models(Registry& registry);

/// Adds an alignment's likelihood, with its own copy of the parameters, whose names gain `suffix`.
void add_sequence_partition(Model& model, const std::string& name, const std::string& suffix,
                            int index, const std::shared_ptr<const SitePatterns>& patterns,
                            const SubstitutionSpec& spec);

}  // namespace stemcrown
