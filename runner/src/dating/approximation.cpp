#include "dating/approximation.hpp"

#include <fmt/format.h>

#include <atomic>

#include "dating/pilot_chain.hpp"
#include "stemcrown/core/parallel.hpp"
#include "stemcrown/likelihoods/hessian/checked_approximation.hpp"

namespace stemcrown {
namespace {

using CheckedApproximations = std::vector<std::optional<CheckedApproximation>>;

// Returns nothing for the plain quadratic, which is then complete.
std::optional<CheckedApproximation> fit_one_partition(PartitionInput& partition,
                                                      const TreeInput& tree, const Pulse& pulse) {
  partition.fit = std::make_shared<const PartitionFit>(
      fit_partition(*partition.patterns, partition.model, tree.tip_names(),
                    fmt::format("{} ({})", partition.place, partition.name), pulse));
  const PartitionFit& fit = *partition.fit;
  if (partition.plain) {
    partition.approximation = Approximation{{std::make_shared<const QuadraticSurface>(
        tree.tree(), fit.block, fit.tip_of_node, partition.patterns->state_count())}};
    return std::nullopt;
  }
  CheckedApproximation checked(partition.patterns, partition.model, fit, tree.tip_names(), pulse);
  partition.approximation = checked.result();
  return checked;
}

// Moves the approximations to where the posterior lies, which moves with them. One that does not
// come to rest gives way to the exact likelihood.
void follow_posterior(std::vector<PartitionInput>& partitions, CheckedApproximations& checked,
                      const ModelBuilder& build, int threads, const Pulse& pulse) {
  constexpr int kPatience = 8;
  PilotChain pilot;
  std::atomic<bool> is_moving =
      std::ranges::any_of(checked, [](const auto& one) { return one && one->result(); });
  for (int pass = 1; is_moving; ++pass) {
    is_moving = false;
    const std::vector<std::vector<double>> lengths = pilot.mean_lengths(build, threads, pulse);
    parallel_for(static_cast<int>(partitions.size()), threads, [&](int i) {
      if (!checked[i]) return;
      if (!checked[i]->follow(lengths[i], Pulse([&](const Pulse::Count&) { pulse(); }))) {
        is_moving = true;
        if (pass >= kPatience) checked[i]->give_up();
      }
      partitions[i].approximation = checked[i]->result();
    });
  }
}

void warn_of_plain_fit(const PartitionInput& partition, Context& context) {
  pass_on_remarks(*partition.approximation->surfaces[0], context);
  if (partition.fit->converged && !partition.fit->degenerate) return;
  context.warnings.push_back(fmt::format(
      "{}: {}, so the data may be too few for this model and the dates may be off; the exact "
      "likelihood needs no fit",
      partition.fit->block.place,
      partition.fit->converged ? "a parameter of the fit ran to the end of its range"
                               : "the fit stopped short of the maximum"));
}

void note_exact_sites(const PartitionInput& partition, Context& context) {
  const double sites = exact_sites(partition);
  if (sites == 0 && partition.approximation->surfaces.size() == 1) return;
  const std::vector<std::string> branches = poorly_informed_branches(*partition.fit);
  std::string remedy = "the exact likelihood is used";
  if (partition.approximation) {
    remedy = sites > 0 ? fmt::format("{:.0f} sites are evaluated exactly", sites)
                       : "the sites are grouped by their gaps";
  }
  context.notes.push_back(fmt::format(
      "{}: one quadratic does not suit {}, so {}. {} cannot hold that, and dates made from it may "
      "be off",
      partition.fit->block.place,
      branches.empty() ? "these data" : "the branches above " + short_list(branches), remedy,
      kHessianFile));
}

}  // namespace

double exact_sites(const PartitionInput& partition) {
  if (!partition.approximation) return partition.sites;
  const auto& patterns = partition.approximation->exact_patterns;
  return patterns ? patterns->site_count() : 0;
}

Record fitted_model(const PartitionInput& partition) {
  using enum SubstitutionSpec::Field;
  const SubstitutionParameters& fitted = partition.fit->parameters;
  const SubstitutionModel process(fitted);
  Record model = Record::object();
  for (const SubstitutionSpec::Slot& slot : partition.model.slots()) {
    if (slot.field != kExchangeabilities && slot.field != kF84Kappa) continue;
    if (slot.spec.name.starts_with("kappa(")) {
      model["kappa"].push_back(slot.get(fitted));
    } else if (slot.field == kF84Kappa ||
               (partition.model.exchanges.size() == 1 && !slot.is_share())) {
      model[slot.spec.name] = slot.get(fitted);
    } else {
      model["exchangeabilities"] = fitted.exchangeabilities;
    }
  }
  model["frequencies"] = std::vector(process.frequencies().begin(), process.frequencies().end());
  model["gamma_categories"] = fitted.gamma_categories;
  if (fitted.gamma_categories > 1) model["gamma_shape"] = fitted.gamma_shape;
  if (fitted.invariant > 0) model["invariant"] = fitted.invariant;
  for (int k = 0; k < std::ssize(fitted.free_weights); ++k) {
    model["free_rates"]["weights"].push_back(process.weight(k));
    model["free_rates"]["rates"].push_back(process.rates()[k]);
  }
  return model;
}

void fit_approximations(std::vector<PartitionInput>& partitions, const TreeInput& tree,
                        const ModelBuilder& build, Context& context, int threads,
                        const Pulse& pulse) {
  std::vector<Problems> faults(partitions.size());
  CheckedApproximations checked(partitions.size());
  const auto needs_fit = [](const PartitionInput& each) { return each.approximate && !each.fit; };
  const std::int64_t all = std::ranges::count_if(partitions, needs_fit);
  std::atomic<std::int64_t> done = 0;
  const Pulse of_all([&](const Pulse::Count& own) {
    pulse(all == 1 ? own : Pulse::Count{"partitions fitted", done, all});
  });
  parallel_for(static_cast<int>(partitions.size()), threads, [&](int i) {
    if (!needs_fit(partitions[i])) return;
    faults[i].attempt([&] { checked[i] = fit_one_partition(partitions[i], tree, of_all); });
    ++done;
  });
  Problems problems;
  for (const Problems& fault : faults) problems.attempt([&] { fault.raise(); });
  problems.raise();
  follow_posterior(partitions, checked, build, threads, pulse);
  for (PartitionInput& partition : partitions) {
    if (!partition.fit) continue;
    (partition.plain ? warn_of_plain_fit : note_exact_sites)(partition, context);
    if (partition.approximation) partition.patterns.reset();
  }
}

}  // namespace stemcrown
