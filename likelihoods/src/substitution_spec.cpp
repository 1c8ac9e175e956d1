#include "stemcrown/likelihoods/substitution_spec.hpp"

#include <cmath>
#include <numeric>

#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/likelihoods/characters/character_likelihood.hpp"
#include "stemcrown/likelihoods/partition.hpp"
#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"
#include "stemcrown/likelihoods/site_rates.hpp"

namespace stemcrown {
namespace {

template <typename Parameters>
auto entries_of(Parameters& values, SubstitutionSpec::Field field) {
  using enum SubstitutionSpec::Field;
  switch (field) {
    case kExchangeabilities:
      return std::span(values.exchangeabilities);
    case kFrequencies:
      return std::span(values.frequencies);
    case kFreeWeights:
      return std::span(values.free_weights);
    case kFreeSteps:
      return std::span(values.free_steps);
    case kGammaShape:
      return std::span(&values.gamma_shape, 1);
    case kInvariant:
      return std::span(&values.invariant, 1);
    case kF84Kappa:
      break;
  }
  return std::span(&values.f84_kappa, 1);
}

bool shapes_rates(SubstitutionSpec::Field field) {
  using enum SubstitutionSpec::Field;
  return field == kGammaShape || field == kInvariant || field == kFreeWeights ||
         field == kFreeSteps;
}

const Tree* free_tree_of(const Model& model) {
  const Clock& clock = *model.find<Clock>();
  return clock.time_tree().free_topology() == nullptr ? nullptr : &clock.tree();
}

// The patterns of a partition, and some that have data at every tip that matters to it.
struct HeldPatterns {
  std::shared_ptr<const SitePatterns> whole;
  std::shared_ptr<const SitePatterns> extent;
};

template <typename Piece>
class SequencePartition final : public PartitionLikelihood, public SiteRates {
 public:
  SequencePartition(Model& model, const std::string& name, const std::string& suffix, int index,
                    HeldPatterns patterns, const SubstitutionSpec& spec,
                    SubstitutionParameters start, std::vector<std::unique_ptr<Piece>> made)
      : PartitionLikelihood(model, name, index),
        clock_(*model.find<Clock>()),
        patterns_(std::move(patterns)),
        only_variable_(spec.only_variable),
        values_(std::move(start)) {
    for (auto& piece : made) add_piece(std::move(piece));
    const Parameter* parameter = nullptr;
    for (const SubstitutionSpec::Slot& slot : spec.slots()) {
      if (slot.part == 0) {
        ParameterSpec named = slot.spec;
        named.name += suffix;
        parameter =
            &model.add_factor<Parameter>(model, named, Parameter::Owner::kOther, slot.part_names);
        if (slot.is_estimated() && shapes_rates(slot.field)) rate_parameters_.push_back(parameter);
      }
      reads(parameter->part(slot.part));
      slots_.emplace_back(slot, parameter->part(slot.part));
      if (slot.is_share()) report_in_column(model, slot, suffix);
    }
  }

  bool has_data(int v) const override { return patterns_.extent->has_data(v); }
  const SitePatterns* patterns() const override { return patterns_.whole.get(); }

  const std::vector<const Parameter*>& rate_parameters() const override { return rate_parameters_; }

  bool has_only_variable_sites() const override { return only_variable_; }

  double tree_length(const State& state) const override {
    const Tree& tree = clock_.tree();
    double total = 0;
    for (int v = 0; v < tree.root(); ++v) {
      if (has_data(v) && !repeats_root_branch(tree, v)) total += clock_.length(state, index(), v);
    }
    return total;
  }

  void unchanged_shares(const State& state, std::span<const double> lengths,
                        std::span<double> shares) const override {
    read(state, values_);
    const auto [rates, weights] = rate_categories(values_);
    for (std::size_t j = 0; j < lengths.size(); ++j) {
      double sum = 0;
      for (std::size_t k = 0; k < rates.size(); ++k)
        sum += weights[k] * std::exp(-lengths[j] * rates[k]);
      shares[j] = values_.invariant + (1 - values_.invariant) * sum;
    }
  }

 private:
  void read(const State& state, SubstitutionParameters& values) const {
    for (const auto& [slot, variable] : slots_) slot.set(values, state.get(variable));
  }

  void report_in_column(Model& model, const SubstitutionSpec::Slot& slot,
                        const std::string& suffix) const {
    std::ranges::find(model.columns.rbegin(), model.columns.rend(), slot.name(suffix),
                      &Column::name)
        ->value = [this, slot, start = values_](const State& state) {
      SubstitutionParameters values = start;
      read(state, values);
      return slot.reported(values);
    };
  }

  void load_parameters(const State& state) const override {
    read(state, values_);
    for (BranchLikelihood* piece : own_pieces())
      static_cast<Piece*>(piece)->set_parameters(values_);
  }

  const Clock& clock_;
  HeldPatterns patterns_;
  bool only_variable_;
  mutable SubstitutionParameters values_;
  std::vector<std::pair<SubstitutionSpec::Slot, Variable>> slots_;
  std::vector<const Parameter*> rate_parameters_;
};

}  // namespace

double SubstitutionSpec::Slot::get(const SubstitutionParameters& values) const {
  return entries_of(values, field)[places[0]];
}

void SubstitutionSpec::Slot::set(SubstitutionParameters& values, double value) const {
  for (const int place : places) entries_of(values, field)[place] = value;
}

double SubstitutionSpec::Slot::reported(const SubstitutionParameters& values) const {
  if (field == Field::kFreeSteps) return rate_categories(values).rates[part];
  if (!is_share()) return get(values);
  const std::span<const double> entries = entries_of(values, field);
  const double sum = std::accumulate(entries.begin(), entries.end(), 0.0);
  if (field == Field::kFreeWeights) return get(values) / sum * (1 - values.invariant);
  const std::size_t total = field == Field::kExchangeabilities ? entries.size() : places.size();
  return get(values) / sum * static_cast<double>(total);
}

std::string SubstitutionSpec::Slot::name(const std::string& suffix) const {
  return spec.name + suffix + (is_share() ? "(" + part_names[part] + ")" : "");
}

std::vector<SubstitutionSpec::Slot> SubstitutionSpec::slots() const {
  std::vector<Slot> all;
  const auto add = [&](const Exchange& each) {
    for (int part = 0; part < std::ssize(each.places); ++part)
      all.push_back({each.spec, each.field, each.places[part], part, each.part_names});
  };
  std::ranges::for_each(exchanges, add);
  all.push_back({gamma_shape});
  std::ranges::for_each(others, add);
  return all;
}

std::vector<std::string> SubstitutionSpec::free_names() const {
  std::vector<std::string> names;
  for (const Slot& slot : slots()) {
    if (slot.is_estimated() && slot.part == 0) names.push_back(slot.spec.name);
  }
  return names;
}

SubstitutionParameters SubstitutionSpec::starting_values(const SitePatterns& patterns) const {
  SubstitutionParameters values = base;
  if (std::vector<double>& shares = values.frequencies; shares.empty()) {
    shares = patterns.empirical_frequencies();
    for (int i = 0; pools_strands && i < 2; ++i)
      shares[i] = shares[3 - i] = (shares[i] + shares[3 - i]) / 2;
  }
  for (const Slot& slot : slots()) slot.set(values, slot.spec.quantile(0.5));
  return values;
}

void add_sequence_partition(Model& model, const std::string& name, const std::string& suffix,
                            int index, const std::shared_ptr<const SitePatterns>& patterns,
                            const SubstitutionSpec& spec) {
  const SubstitutionParameters start = spec.starting_values(*patterns);
  model.add_factor<SequencePartition<SequenceLikelihood>>(
      model, name, suffix, index, HeldPatterns{patterns, patterns}, spec, start,
      make_sequence_pieces(patterns, start, free_tree_of(model)));
}

void add_character_partition(Model& model, const std::string& name, const std::string& suffix,
                             int index, const CharacterPatterns& characters,
                             const SubstitutionSpec& spec) {
  const SubstitutionParameters start = spec.starting_values(*characters.whole());
  model.add_factor<SequencePartition<CharacterLikelihood>>(
      model, name, suffix, index, HeldPatterns{characters.whole(), characters.extent()}, spec,
      start, make_character_pieces(characters, start, free_tree_of(model)));
}

}  // namespace stemcrown
