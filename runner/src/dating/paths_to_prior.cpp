#include "dating/paths_to_prior.hpp"

#include "dating/partition_factors.hpp"
#include "stemcrown/likelihoods/partition.hpp"

namespace stemcrown {
namespace {

// Factors at the power 0. The moves are made as if there were none.
struct SetAside final : Structure {
  std::vector<std::unique_ptr<Factor>> factors;
};

void raise_partitions(Model& model, std::span<PartitionLikelihood* const> partitions,
                      double power) {
  auto aside = std::make_unique<SetAside>();
  for (PartitionLikelihood* partition : partitions) {
    if (power > 0) {
      partition->raise_to(power);
      continue;
    }
    const auto held = std::ranges::find(model.factors, partition, &std::unique_ptr<Factor>::get);
    aside->factors.push_back(std::move(*held));
    model.factors.erase(held);
  }
  model.structures.push_back(std::move(aside));
}

}  // namespace

PathsToPrior::PathsToPrior(const Analysis& analysis)
    : analysis_(analysis), partitions_(analysis.partitions()) {
  // An approximation has lost the substitution model's part of the marginal likelihood.
  for (PartitionInput& partition : partitions_) {
    if (partition.approximate) partition.approximation.reset();
  }
  if (analysis.topology() == nullptr && !analysis.written().has_fossils() && !has_only_lengths())
    surrogate_.emplace(analysis);
  Model model(make_rng(0));
  build(model, {0, 0, 0}, {0, 0, 0});
}

bool PathsToPrior::has_only_lengths() const {
  return std::ranges::all_of(partitions_,
                             [](const PartitionInput& p) { return p.lengths != nullptr; });
}

void PathsToPrior::build_to_learn(Model& model) const {
  build(model, {1, 0, 1}, {0, 0, 0});
  surrogate_->watch(model);
}

std::vector<Path> PathsToPrior::paths() const {
  if (!surrogate_)
    return {[this](Model& model, double power) {
      return build(model, {power, 0, power}, {1, 0, 1});
    }};
  return {[this](Model& model, double power) {
            return build(model, {power, 1 - power, 1}, {1, -1, 0});
          },
          [this](Model& model, double power) {
            return build(model, {0, power, power}, {0, 1, 1});
          }};
}

std::function<double(const State&)> PathsToPrior::build(Model& model, Weights powers,
                                                        Weights measured) const {
  std::vector<std::pair<double, std::function<double(const State&)>>> terms;
  const auto take = [&](std::span<PartitionLikelihood* const> partitions, double power,
                        double weight) {
    raise_partitions(model, partitions, power);
    for (const PartitionLikelihood* partition : partitions)
      terms.emplace_back(weight, std::bind_front(&PartitionLikelihood::unraised, partition));
  };
  std::size_t first_other = 0;
  analysis_.build_with(model, [&] {
    add_partition_factors(model, partitions_);
    if (measured.surrogate != 0) {
      const auto& parameters = surrogate_->add_to(model, powers.surrogate);
      terms.emplace_back(measured.surrogate,
                         std::bind_front(&Surrogate::ParameterTerms::unraised, &parameters));
    }
    const std::vector<PartitionLikelihood*> all = model.find_all<PartitionLikelihood>();
    take(std::span(all).first(partitions_.size()), powers.data, measured.data);
    take(std::span(all).subspan(partitions_.size()), powers.surrogate, measured.surrogate);
    first_other = model.factors.size();
  });
  // Warm-up tunes the mix for the ages, but what is measured here changes with each single length.
  // Where sweeps are cheap, one in every round halves the work.
  for (Model::ScheduledMove& scheduled : model.moves) {
    if (scheduled.move->name() != "branch_sweep" || (powers.data > 0 && !has_only_lengths()))
      continue;
    scheduled.frequency = 1;
    scheduled.learned = false;
  }
  for (const auto& held : std::span(model.factors).subspan(first_other)) {
    const Factor* factor = held.get();
    if (factor->role() != Factor::Role::kLikelihood) continue;
    if (powers.others != 1) raise_factor(model, *factor, powers.others);
    terms.emplace_back(measured.others, std::bind_front(&Factor::log_density, factor));
  }
  std::erase_if(terms, [](const auto& term) { return term.first == 0; });
  return [terms = std::move(terms)](const State& state) {
    double sum = 0;
    for (const auto& [weight, term] : terms) sum += weight * term(state);
    return sum;
  };
}

}  // namespace stemcrown
