#include "dating/surrogate.hpp"

#include <set>

#include "inputs/length_input.hpp"
#include "stemcrown/likelihoods/partition.hpp"
#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {
namespace {

// Those that can change, and that the partitions read beside their lengths.
std::vector<Variable> substitution_parameters(const Model& model) {
  std::set<int> ids;
  for (const PartitionLikelihood* partition : model.find_all<PartitionLikelihood>()) {
    for (const Variable input : partition->inputs()) ids.insert(input.id);
    for (const Variable input : model.find<Clock>()->length_inputs(partition->index()))
      ids.erase(input.id);
  }
  std::vector<Variable> found;
  for (const Parameter* parameter : model.find_all<Parameter>()) {
    for (int i = 0; i < parameter->size() && parameter->can_move(); ++i) {
      if (ids.contains(parameter->part(i).id)) found.push_back(parameter->part(i));
    }
  }
  return found;
}

// For each observed branch, its length and the slope of the log-likelihood in the log of that.
void sketch_branches(const PartitionLikelihood& partition, const Clock& clock, const State& state,
                     const ObservedLengths& observed, std::span<double> sketch) {
  const int root = clock.tree().root();
  std::vector<double> lengths(root + 1);
  for (int v = 0; v < root; ++v) lengths[v] = clock.length(state, partition.index(), v);
  partition.unraised(state);  // It hands the parameters to the pieces.
  std::vector<double> total(root + 1);
  std::vector<double> slopes(root + 1);
  for (const auto& piece : partition.pieces()) {
    piece->differentiate(lengths, slopes);
    piece->evaluate(lengths);
    for (int v = 0; v < root; ++v) total[v] += slopes[v];
  }
  std::ranges::fill(sketch, 0);
  for (int v = 0; v < root; ++v) {
    if (observed.branch_of[v] < 0) continue;
    const std::size_t at = 2 * static_cast<std::size_t>(observed.branch_of[v]);
    sketch[at] += lengths[v];
    sketch[at + 1] += lengths[v] * total[v];
  }
}

// Of two places in the sketches.
struct PairMoments {
  double x = 0;
  double y = 0;
  double variance = 0;  // Of x.
  double covariance = 0;

  PairMoments(const TraceTable& samples, std::size_t of_x, std::size_t of_y) {
    const auto count = static_cast<double>(samples.chain_count() * samples.sample_count());
    const auto each = [&](const auto& visit) {
      for (int chain = 0; chain < samples.chain_count(); ++chain) {
        for (std::size_t i = 0; i < samples.sample_count(); ++i)
          visit(samples.sketch(chain, i)[of_x], samples.sketch(chain, i)[of_y]);
      }
    };
    each([&](double a, double b) {
      x += a / count;
      y += b / count;
    });
    each([&](double a, double b) {
      variance += square(a - x) / count;
      covariance += (a - x) * (b - y) / count;
    });
  }
};

}  // namespace

Surrogate::Surrogate(const Analysis& analysis) : tree_(analysis.tree()) {
  for (const PartitionInput& partition : analysis.partitions()) {
    auto& observed = *partitions_.emplace_back(std::make_shared<ObservedLengths>(
        observable_branches(tree_, [&](int tip) { return partition.has_data(tip); })));
    observed.weights.resize(observed.lengths.size());
  }
}

void Surrogate::watch(Model& model) const {
  const std::vector<Variable> parameters = substitution_parameters(model);
  std::size_t size = parameters.size();
  for (const auto& observed : partitions_) size += 2 * observed->lengths.size();
  model.sketch = {static_cast<int>(size), [this, parameters, clock = model.find<Clock>(),
                                           partitions = model.find_all<PartitionLikelihood>()](
                                              const State& state, std::span<double> sketch) {
                    for (const PartitionLikelihood* partition : partitions) {
                      const ObservedLengths& observed = *partitions_[partition->index()];
                      const std::size_t own = 2 * observed.lengths.size();
                      sketch_branches(*partition, *clock, state, observed, sketch.first(own));
                      sketch = sketch.subspan(own);
                    }
                    for (std::size_t i = 0; i < sketch.size(); ++i)
                      sketch[i] = state.get(parameters[i]);
                  }};
}

// A count's slope in log(x) is events - sites × x. A regression on the samples finds the two, and
// so allows for the other lengths' following. The peak stays within twice the mean length, or a
// long tail of the prior could take over.
void Surrogate::learn(const TraceTable& samples) {
  std::size_t at = 0;
  for (const auto& observed : partitions_) {
    for (std::size_t b = 0; b < observed->lengths.size(); ++b, at += 2) {
      const PairMoments seen(samples, at, at + 1);
      const double fitted = seen.variance > 0 ? -seen.covariance / seen.variance : 0;
      const double sites = std::max(fitted, std::abs(seen.y) / seen.x);
      if (!(sites > 0 && sites < kInfinity)) continue;
      observed->weights[b] = sites;
      observed->lengths[b] = std::max(0.0, seen.x + seen.y / sites);
    }
  }
  for (; at < samples.sketch(0, 0).size(); ++at) {
    const PairMoments seen(samples, at, at);
    const double events = square(seen.x) / seen.variance - 1;
    events_.push_back(events > 0 && events < kInfinity ? events : 0);
    best_.push_back(seen.x);
  }
}

Json Surrogate::save() const {
  Json partitions = Json::array();
  for (const auto& observed : partitions_) {
    partitions.push_back({{"lengths", store_numbers(observed->lengths)},
                          {"sites", store_numbers(observed->weights)}});
  }
  return {{"partitions", partitions},
          {"events", store_numbers(events_)},
          {"best", store_numbers(best_)}};
}

void Surrogate::load(const Json& saved) {
  for (std::size_t p = 0; p < partitions_.size(); ++p) {
    load_numbers(saved.at("partitions").at(p).at("lengths"), partitions_[p]->lengths);
    load_numbers(saved.at("partitions").at(p).at("sites"), partitions_[p]->weights);
  }
  events_ = load_numbers(saved.at("events"));
  best_ = load_numbers(saved.at("best"));
}

const Surrogate::ParameterTerms& Surrogate::add_to(Model& model, double power) const {
  const std::vector<Variable> parameters = substitution_parameters(model);
  expect_same_model(parameters.size() == events_.size());
  for (int p = 0; p < std::ssize(partitions_); ++p)
    add_length_partition(model, "the surrogate data", p, partitions_[p]);
  return model.add_factor<ParameterTerms>(*this, parameters, power);
}

Surrogate::ParameterTerms::ParameterTerms(const Surrogate& surrogate,
                                          std::span<const Variable> parameters, double power)
    : Factor("the surrogate likelihood of the parameters", Role::kLikelihood),
      surrogate_(surrogate),
      power_(power) {
  for (const Variable parameter : parameters) reads(parameter);
}

double Surrogate::ParameterTerms::unraised(const State& state) const {
  double sum = 0;
  for (std::size_t i = 0; i < inputs().size(); ++i) {
    if (surrogate_.events_[i] == 0) continue;
    const double ratio = state.get(inputs()[i]) / surrogate_.best_[i];
    sum += surrogate_.events_[i] * (std::log(ratio) + 1 - ratio);
  }
  return sum;
}

}  // namespace stemcrown
