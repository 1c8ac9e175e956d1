#include "support/simulated_model.hpp"

#include <boost/random/poisson_distribution.hpp>
#include <nlohmann/json.hpp>
#include <ranges>

#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/likelihoods/partition.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/moves/topology_check.hpp"
#include "stemcrown/priors/components.hpp"
#include "stemcrown/priors/dispersion.hpp"
#include "stemcrown/priors/relaxed_clock.hpp"
#include "stemcrown/simulation/branch_rates.hpp"
#include "stemcrown/simulation/sequences.hpp"
#include "support/simulated_surface.hpp"

namespace stemcrown::test {
namespace {

constexpr double kMeasurementError = 0.5;  // Of a log age.

// In a free topology, a node is known by its rank.
std::vector<double> as_measured(std::span<const double> ages, const TreePriorSpec& spec) {
  std::vector<double> measured(ages.begin(), ages.end());
  if (spec.topology) std::ranges::sort(measured);
  return measured;
}

class MeasuredAges final : public Factor {
 public:
  MeasuredAges(const TreePrior& prior, std::vector<double> log_ages)
      : Factor("the measured ages", Role::kLikelihood),
        prior_(prior),
        log_ages_(std::move(log_ages)) {
    reads(prior.ages());
  }

  double log_density(const State& state) const override {
    const std::vector<double> ages = as_measured(state.all(prior_.ages()), prior_.spec());
    double sum = 0;
    for (int v = prior_.tree().tip_count(); v <= prior_.tree().root(); ++v)
      sum -= square((std::log(ages[v]) - log_ages_[v]) / kMeasurementError) / 2;
    return sum;
  }

 private:
  const TreePrior& prior_;
  std::vector<double> log_ages_;
};

std::shared_ptr<const ObservedLengths> count_events(const Tree& tree,
                                                    std::span<const double> lengths, double sites,
                                                    Rng& rng) {
  std::vector<double> joined(lengths.begin(), lengths.end());
  join_root_branches(tree, joined);
  ObservedLengths observed{
      sites, std::vector(tree.node_count(), -1), {}, std::vector(tree.node_count(), true)};
  for (int v = 0; v < tree.root(); ++v) {
    if (repeats_root_branch(tree, v)) continue;
    observed.branch_of[v] = static_cast<int>(observed.lengths.size());
    const double mean = sites * joined[v];  // 0 above a sampled ancestor.
    observed.lengths.push_back(mean > 0 ? boost::random::poisson_distribution<>(mean)(rng) / sites
                                        : 0);
  }
  return std::make_shared<const ObservedLengths>(std::move(observed));
}

// The root has a density, and other nodes at most hard bounds. Nothing if those are broken.
std::optional<std::vector<double>> draw_dispersed_ages(const CalibratedTree& calibrated,
                                                       const Tree& tree,
                                                       const Diversification& process,
                                                       double dispersion, Rng& rng) {
  std::vector<double> ages(tree.node_count());
  ages.back() = calibrated.calibrations()[0].density->quantile(draw_uniform(rng));
  for (const int v : std::views::reverse(tree.internal_nodes()) | std::views::drop(1)) {
    const double z = (std::pow(draw_uniform(rng), -dispersion) - 1) / dispersion;
    ages[v] =
        process.age_at(process.log_cumulative(ages[tree.parent(v)]) - z / (tree.tips_below(v) - 1));
    if (ages[v] < 1e-9 * calibrated.time_scale() || calibrated.log_weight(v, ages[v]) == -kInfinity)
      return std::nullopt;
  }
  return ages;
}

std::string partition_name(int partition) { return "part" + std::to_string(partition + 1); }
std::string partition_suffix(int partition) { return "(" + partition_name(partition) + ")"; }

}  // namespace

const Registry& sampler_registry() {
  static const Registry registry = [] {
    Registry made;
    register_densities(made);
    register_tree_priors(made);
    register_clocks(made);
    register_substitution_models(made);
    moves::register_all(made);
    return made;
  }();
  return registry;
}

std::vector<std::string> registered_names(const std::string& kind) {
  std::vector<std::string> names;
  for (const Component& component : sampler_registry().components()) {
    if (component.kind == kind) names.push_back(component.name);
  }
  return names;
}

MoveMaker registered_move(const std::string& name) {
  Json json = Json::object();
  return Context(sampler_registry(), ".").build<MoveMaker>("move", {json, "test"}, name);
}

SimulatedModel::SimulatedModel(Scenario scenario) : scenario_(std::move(scenario)) {
  read_components();
  if (scenario_.tip_ages.empty()) {
    reference_.emplace(*tree_prior_->calibrated, scenario_.constraints,
                       tree_prior_->topology.get());
  } else {
    Rng rng = make_rng(1);
    for (int i = 0; i < 200; ++i) {
      std::vector<double> rates;
      for (const auto& entry : tree_prior_->rates.entries)
        rates.push_back(entry.spec.quantile(draw_uniform(rng)));
      const ExactPrior prior(*tree_prior_->calibrated, tree_prior_->rates.make(rates),
                             kChainTolerance);
      log_heaviest_ = std::max(log_heaviest_, log_fossil_weight(prior));
    }
    if (is_joint() && !tree_prior_->rates.free_entries().empty()) log_heaviest_ += 0.2;
  }

  // A model with any data at all shows which parameters there are.
  Model model(make_rng(1));
  Truth blank = blank_truth();
  blank.measurements.resize(tree().node_count());
  const std::vector<double> lengths(tree().node_count(), 0.1);
  for (int p = 0; p < scenario_.partitions; ++p) {
    draw_partition(blank, lengths, substitution_.base, model.rng);
  }
  build(model, blank);
  for (const Parameter* parameter : model.find_all<Parameter>()) {
    unknowns_.push_back(
        {parameter->spec(), parameter->size(), parameter->owner() == Parameter::Owner::kTreePrior});
  }
}

void SimulatedModel::read_components() {
  Context context(sampler_registry(), ".");
  Json prior = Json::parse(scenario_.tree_prior);
  const auto calibrated = std::make_shared<const CalibratedTree>(
      scenario_.tree, scenario_.calibrations, read_origin({prior, "test"}), std::nullopt,
      scenario_.tip_ages);
  context.share(calibrated);
  tree_prior_ = std::make_shared<TreePriorSpec>(TreePriorSpec{
      calibrated, context.build<RateModel>("tree_prior", {prior, "test"}, "birth_death")});
  tree_prior_->peaked = find_peaked_nodes(*calibrated);
  tree_prior_->is_form_c = prior["construction"] == "mcmctree_c";
  if (!scenario_.constraints.empty()) {
    tree_prior_->constraints = std::make_shared<AgeConstraints>(
        *calibrated, scenario_.constraints, std::vector<std::string>(scenario_.tree.node_count()));
  }
  if (prior["construction"] == "joint" || tree_prior_->is_form_c)
    tree_prior_->construction = Construction::kJoint;
  if (scenario_.has_free_topology) free_topology(*tree_prior_, {}, scenario_.stems);
  if (scenario_.clock.empty()) return;

  auto names = std::make_shared<PartitionNames>();
  for (int p = 0; p < scenario_.partitions; ++p) names->names.push_back(partition_name(p));
  context.share<PartitionNames>(names);
  Json clock = Json::parse(scenario_.clock);
  clock_ = context.build<Installer>("clock", {clock, "test"});
  clock_type_ = clock["type"];
  Json substitution = Json::parse(scenario_.substitution);
  substitution_ = context.build<SubstitutionSpec>("model", {substitution, "test"});
}

SimulatedModel::Truth SimulatedModel::blank_truth() const {
  Truth truth{tree(), std::vector<int>(tree().node_count())};
  std::iota(truth.nodes.begin(), truth.nodes.end(), 0);
  return truth;
}

void SimulatedModel::draw_parameters(Truth& truth, Rng& rng) const {
  for (const auto& [spec, parts, of_tree] : unknowns_) {
    const double mean = spec.is_free() ? spec.prior->quantile(draw_uniform(rng)) : spec.value;
    std::vector<double> values(parts);
    for (double& value : values) value = draw_exponential(rng);
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    for (double& value : values) value = value / sum * parts * mean;
    truth.parameters[spec.name] = values;
  }
}

double SimulatedModel::log_fossil_weight(const ExactPrior& prior) const {
  return is_joint() ? prior.log_integral() + joint_normaliser(prior.calibrated(), prior.model())
                    : 0;
}

std::optional<std::vector<double>> SimulatedModel::draw_ages(Truth& truth, Rng& rng) const {
  std::vector<double> rates;
  rates.reserve(tree_prior_->rates.entries.size());
  for (const RateModel::Entry& entry : tree_prior_->rates.entries) {
    rates.push_back(truth.parameters.at(entry.spec.name)[0]);
  }
  const auto process = tree_prior_->rates.make(rates);
  if (!scenario_.tip_ages.empty()) {
    const ExactPrior prior(*tree_prior_->calibrated, process, kChainTolerance);
    if (log_heaviest_ - log_fossil_weight(prior) > draw_exponential(rng)) return std::nullopt;
    return prior.draw(rng);
  }
  const auto disperse = [&](const Tree& tree) {
    return draw_dispersed_ages(*tree_prior_->calibrated, tree, *process, scenario_.dispersion, rng);
  };
  if (tree_prior_->topology) {
    const Tree topology = reference_->draw_topology(rng);
    const std::optional<std::vector<double>> drawn =
        scenario_.dispersion > 0 ? disperse(topology)
                                 : reference_->attempt(*process, true, rng, &topology);
    if (!drawn) return std::nullopt;
    truth.tree = Tree(topology.parents(), &truth.nodes);
    std::vector<double> ages(drawn->size());
    for (const int v : topology.internal_nodes()) ages[truth.nodes[v]] = (*drawn)[v];
    return ages;
  }
  if (scenario_.dispersion > 0) return disperse(tree());
  if (tree_prior_->is_form_c) return reference_->attempt_form_c(*process, rng);
  if (is_joint() || tree_prior_->constraints) return reference_->attempt(*process, true, rng);
  constexpr int kPatience = 2000;
  for (int i = 0; i < kPatience; ++i) {
    if (auto ages = reference_->attempt(*process, false, rng)) return ages;
  }
  // Far out in a wide prior of the rates, rejection would take for ever.
  return ExactPrior(*tree_prior_->calibrated, process).draw(rng);
}

std::vector<double> SimulatedModel::draw_branch_rates(Truth& truth, int group, Rng& rng) const {
  const Tree& tree = truth.tree;
  const double mean = truth.parameters.at("rate")[group];
  if (clock_type_ == "strict") return strict_rates(tree, mean);
  const double variance = truth.parameters.at("variance")[group];
  if (clock_type_ == "lognormal") return simulate_lognormal_rates(tree, mean, variance, rng);
  std::vector<double> ages = truth.ages;
  for (int tip = 0; tip < tree.tip_count(); ++tip) {
    if (ages[tip] == ages[tree.parent(tip)])
      ages[tip] -= kAncestorDuration * tree_prior_->calibrated->time_scale();
  }
  if (clock_type_ == "autocorrelated") {
    return simulate_autocorrelated_rates(tree, ages, mean, variance, rng);
  }
  if (clock_type_ != "mixed") throw std::logic_error("the tests cannot simulate " + clock_type_);
  const double share = truth.parameters.at("autocorrelation")[0];
  std::vector<double> rates = simulate_lognormal_rates(tree, mean, (1 - share) * variance, rng);
  std::vector<double>& nodes = truth.node_rates.emplace_back(tree.node_count());
  for (int v = tree.root() - 1; v >= 0; --v) {
    const double half = share * variance / tree_prior_->calibrated->time_scale() *
                        (ages[tree.parent(v)] - ages[v]) / 2;
    const double middle = nodes[tree.parent(v)] - half / 2 + std::sqrt(half) * draw_normal(rng);
    rates[v] *= std::exp(middle);
    if (!tree.is_tip(v)) nodes[v] = middle - half / 2 + std::sqrt(half) * draw_normal(rng);
  }
  return rates;
}

SubstitutionParameters SimulatedModel::substitution_of(const Truth& truth, int partition) const {
  if (scenario_.form != LikelihoodForm::kExact) return substitution_.base;
  SubstitutionParameters parameters = substitution_.base;
  for (const SubstitutionSpec::Slot& slot : substitution_.slots())
    slot.set(parameters,
             truth.parameters.at(slot.spec.name + partition_suffix(partition))[slot.part]);
  return parameters;
}

void SimulatedModel::draw_partition(Truth& truth, std::span<const double> lengths,
                                    const SubstitutionParameters& parameters, Rng& rng) const {
  if (scenario_.form == LikelihoodForm::kLengths) {
    truth.lengths.push_back(count_events(tree(), lengths, scenario_.sites, rng));
    return;
  }
  const Alignment alignment =
      simulate_sequences(truth.tree, lengths, parameters, scenario_.sites, rng);
  const auto without = [&](const std::vector<int>& tips) {
    std::vector<int> rows(truth.nodes.begin(), truth.nodes.begin() + tree().tip_count());
    for (const int tip : tips) rows[tip] = -1;
    return std::make_shared<const SitePatterns>(tree(), alignment, rows);
  };
  const auto patterns = truth.data.emplace_back(without(scenario_.tips_without_data));
  if (scenario_.form == LikelihoodForm::kPlainQuadratic) {
    truth.approximations.push_back({{simulate_surface(*patterns, lengths, false, rng)}});
  } else if (scenario_.form == LikelihoodForm::kCheckedApproximation) {
    // Two groups of sites, which lack different tips, beside the exact ones.
    truth.approximations.push_back({{simulate_surface(*without({0}), lengths, true, rng),
                                     simulate_surface(*without({3, 4}), lengths, true, rng)},
                                    patterns,
                                    parameters});
  }
}

SimulatedModel::Truth SimulatedModel::draw(Rng& rng) const {
  Truth truth = blank_truth();
  while (truth.ages.empty()) {
    draw_parameters(truth, rng);
    truth.ages = draw_ages(truth, rng).value_or(truth.ages);
  }
  for (int g = 0; clock_ && g < std::ssize(truth.parameters.at("rate")); ++g) {
    truth.branch_rates.push_back(draw_branch_rates(truth, g, rng));
  }
  for (int p = 0; p < scenario_.partitions; ++p) {
    const bool shared = truth.branch_rates.size() == 1;
    std::vector<double> lengths =
        lengths_from_rates(truth.tree, truth.ages, truth.branch_rates[shared ? 0 : p]);
    if (shared && scenario_.partitions > 1) {
      for (double& length : lengths) length *= truth.parameters.at("relative_rate")[p];
    }
    draw_partition(truth, lengths, substitution_of(truth, p), rng);
  }
  truth.measurements = as_measured(truth.ages, *tree_prior_);
  for (int v = tree().tip_count(); v <= tree().root(); ++v) {
    truth.measurements[v] = std::log(truth.measurements[v]) + kMeasurementError * draw_normal(rng);
  }
  return truth;
}

void SimulatedModel::build(Model& model, const Truth& truth) const {
  const TreePrior& prior = model.add_factor<TreePrior>(model, tree_prior_);
  if (scenario_.dispersion > 0) model.add_factor<Dispersion>(model, scenario_.dispersion);
  if (clock_) clock_(model);
  for (int p = 0; p < scenario_.partitions; ++p) {
    if (scenario_.form == LikelihoodForm::kLengths) {
      add_length_partition(model, partition_name(p), p, truth.lengths[p]);
      continue;
    }
    if (scenario_.form != LikelihoodForm::kExact) {
      add_approximate_partition(model, partition_name(p), p, truth.approximations[p]);
      continue;
    }
    add_sequence_partition(model, partition_name(p), partition_suffix(p), p, truth.data[p],
                           substitution_);
  }
  if (scenario_.measured_ages) model.add_factor<MeasuredAges>(prior, truth.measurements);
}

void SimulatedModel::build_at_truth(Model& model, const Truth& truth) const {
  build(model, truth);
  for (const Parameter* parameter : model.find_all<Parameter>()) {
    const std::vector<double>& values = truth.parameters.at(parameter->spec().name);
    for (int i = 0; i < parameter->size(); ++i) model.state.set(parameter->part(i), values[i]);
  }
  const auto& dated = model.structure<TimeTree>();
  if (tree_prior_->topology) {
    std::vector<int> parents(truth.nodes.size(), kNoNode);
    for (int v = 0; v < tree().root(); ++v) {
      const auto parent = std::ranges::find(truth.nodes, truth.tree.parent(truth.nodes[v]));
      parents[v] = static_cast<int>(parent - truth.nodes.begin());
    }
    dated.set_parents(model.state, parents);
  }
  const auto in_model = [&](const std::vector<double>& by_node) {
    std::vector<double> values(by_node.size());
    for (std::size_t v = 0; v < values.size(); ++v) values[v] = by_node[truth.nodes[v]];
    return values;
  };
  for (int v = 0; const double age : in_model(truth.ages)) model.state.set(dated.ages(), v++, age);
  const auto* relaxed = model.find<RelaxedClock>();
  for (int g = 0; relaxed != nullptr && g < relaxed->group_count(); ++g) {
    std::vector<double> log_rates = in_model(truth.branch_rates[g]);
    for (double& rate : log_rates) rate = std::log(rate);
    relaxed->set_log_rates(model.state, g, log_rates);
    if (!truth.node_rates.empty())
      relaxed->set_node_rates(model.state, g, in_model(truth.node_rates[g]));
  }
  model.state.commit();
}

ExactStart SimulatedModel::exact_start() const {
  return [this](Model& model) { build_at_truth(model, draw(model.rng)); };
}

std::vector<KnownMean> SimulatedModel::known_priors() const {
  std::vector<KnownMean> known;
  for (const auto& [spec, parts, of_tree] : unknowns_) {
    if (!spec.is_free() || (of_tree && is_joint())) continue;
    const auto cdf = [prior = spec.prior](double x) { return prior->cdf(x); };
    for (KnownMean& one : known_distribution(spec.name, cdf)) known.push_back(std::move(one));
  }
  return known;
}

}  // namespace stemcrown::test
