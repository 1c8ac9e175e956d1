#pragma once

#include "stemcrown/mcmc/registry.hpp"
#include "stemcrown/priors/parameter.hpp"
#include "stemcrown/traits/model.hpp"

namespace stemcrown {

struct TraitFactorSpec {
  traits::Data data;  ///< Centred.
  std::vector<std::string> names;
  std::vector<std::string> branch_names{};
  std::vector<ParameterSpec> rates{};
  std::vector<ParameterSpec> errors{};
  std::optional<ParameterSpec> pull{};
  std::optional<ParameterSpec> spread{};
};

/// Adds the likelihood, and its parameters with their priors.
void add_trait_likelihood(Model& model, std::shared_ptr<const TraitFactorSpec> spec);
/// The move that goes with the likelihood that was added last.
std::unique_ptr<Move> make_trait_move(Model& model);

/// The likelihood of traits as a term of the posterior. It needs a TreeInput and a CalibratedTree
/// in the Context.
void register_trait_factor(Registry& registry);

}  // namespace stemcrown
