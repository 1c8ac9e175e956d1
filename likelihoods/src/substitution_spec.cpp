#include "stemcrown/likelihoods/substitution_spec.hpp"

#include "stemcrown/likelihoods/partition.hpp"
#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"

namespace stemcrown {
namespace {

class SequencePartition final : public PartitionLikelihood {
 public:
  SequencePartition(Model& model, const std::string& name, const std::string& suffix, int index,
                    const std::shared_ptr<const SitePatterns>& patterns,
                    const SubstitutionSpec& spec, const SubstitutionParameters& start)
      : PartitionLikelihood(model, name, index), patterns_(patterns), values_(start) {
    for (auto& piece : make_sequence_pieces(patterns, start)) add_piece(std::move(piece));
    const Parameter* parameter = nullptr;
    for (const SubstitutionSpec::Slot& slot : spec.slots()) {
      if (slot.part == 0) {
        ParameterSpec named = slot.spec;
        named.name += suffix;
        parameter =
            &model.add_factor<Parameter>(model, named, Parameter::Owner::kOther, slot.part_names);
      }
      reads(parameter->part(slot.part));
      slots_.emplace_back(slot, parameter->part(slot.part));
    }
  }

  bool has_data(int v) const override { return patterns_->has_data(v); }

 private:
  void load_parameters(const State& state) const override {
    for (const auto& [slot, variable] : slots_) slot.set(values_, state.get(variable));
    for (const auto& piece : pieces())
      static_cast<SequenceLikelihood&>(*piece).set_parameters(values_);
  }

  std::shared_ptr<const SitePatterns> patterns_;
  mutable SubstitutionParameters values_;
  std::vector<std::pair<SubstitutionSpec::Slot, Variable>> slots_;
};

}  // namespace

double SubstitutionSpec::Slot::get(const SubstitutionParameters& values) const {
  return places.empty() ? values.gamma_shape : values.exchangeabilities[places[0]];
}

void SubstitutionSpec::Slot::set(SubstitutionParameters& values, double value) const {
  if (places.empty()) values.gamma_shape = value;
  for (const int place : places) values.exchangeabilities[place] = value;
}

std::vector<SubstitutionSpec::Slot> SubstitutionSpec::slots() const {
  std::vector<Slot> all;
  for (const Exchange& exchange : exchanges) {
    for (int part = 0; part < std::ssize(exchange.places); ++part)
      all.push_back({exchange.spec, exchange.places[part], part, exchange.part_names});
  }
  all.push_back({gamma_shape});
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
  if (values.frequencies.empty()) values.frequencies = patterns.empirical_frequencies();
  for (const Slot& slot : slots()) slot.set(values, slot.spec.quantile(0.5));
  return values;
}

void add_sequence_partition(Model& model, const std::string& name, const std::string& suffix,
                            int index, const std::shared_ptr<const SitePatterns>& patterns,
                            const SubstitutionSpec& spec) {
  model.add_factor<SequencePartition>(model, name, suffix, index, patterns, spec,
                                      spec.starting_values(*patterns));
}

}  // namespace stemcrown
