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
    const auto add = [&](ParameterSpec own, const std::vector<std::string>& parts) -> const auto& {
      own.name += suffix;
      const auto& added = model.add_factor<Parameter>(model, own, Parameter::Owner::kOther, parts);
      for (int i = 0; i < added.size(); ++i) reads(added.part(i));
      return added;
    };
    for (const auto& exchange : spec.exchanges) {
      const Parameter& parameter = add(exchange.spec, exchange.part_names);
      for (int i = 0; i < parameter.size(); ++i) {
        for (const int place : exchange.places[i])
          exchanges_.emplace_back(place, parameter.part(i));
      }
    }
    shape_ = add(spec.gamma_shape, {}).part();
  }

  bool has_data(int v) const override { return patterns_->has_data(v); }

 private:
  void load_parameters(const State& state) const override {
    for (const auto& [place, part] : exchanges_) values_.exchangeabilities[place] = state.get(part);
    values_.gamma_shape = state.get(shape_);
    for (const auto& piece : pieces())
      static_cast<SequenceLikelihood&>(*piece).set_parameters(values_);
  }

  std::shared_ptr<const SitePatterns> patterns_;
  mutable SubstitutionParameters values_;
  std::vector<std::pair<int, Variable>> exchanges_;
  Variable shape_;
};

}  // namespace

std::vector<std::string> SubstitutionSpec::free_names() const {
  std::vector<std::string> names;
  for (const Exchange& exchange : exchanges) {
    if (exchange.spec.is_free() || exchange.places.size() > 1) names.push_back(exchange.spec.name);
  }
  if (gamma_shape.is_free()) names.push_back(gamma_shape.name);
  return names;
}

SubstitutionParameters SubstitutionSpec::starting_values(const SitePatterns& patterns) const {
  SubstitutionParameters values = base;
  if (values.frequencies.empty()) values.frequencies = patterns.empirical_frequencies();
  for (const Exchange& exchange : exchanges) {
    for (const auto& places : exchange.places) {
      for (const int place : places) values.exchangeabilities[place] = exchange.spec.quantile(0.5);
    }
  }
  values.gamma_shape = gamma_shape.quantile(0.5);
  return values;
}

void add_sequence_partition(Model& model, const std::string& name, const std::string& suffix,
                            int index, const std::shared_ptr<const SitePatterns>& patterns,
                            const SubstitutionSpec& spec) {
  model.add_factor<SequencePartition>(model, name, suffix, index, patterns, spec,
                                      spec.starting_values(*patterns));
}

}  // namespace stemcrown
