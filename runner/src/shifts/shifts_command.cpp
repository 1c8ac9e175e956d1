#include "shifts/shifts_command.hpp"

#include <fmt/format.h>

#include "results/batches.hpp"
#include "results/inspection.hpp"
#include "results/summary_file.hpp"
#include "shifts/shift_report.hpp"

namespace stemcrown {
namespace {

Record rates_record(const Epoch& rates) {
  return {{"birth", rates.birth}, {"death", rates.death}, {"net", net_rate(rates)}};
}

// The numbers of all jobs, one job after another; fewer if the watch stops them.
std::vector<double> gather_numbers(Job& job, Watch& watch, const char* what, std::size_t count,
                                   const std::function<std::vector<double>(std::int64_t)>& of) {
  std::vector<double> values;
  run_in_batches(
      job.request, job.listener, watch, what, 0, static_cast<std::int64_t>(count),
      [&](std::int64_t i) { return to_bytes(of(i)); },
      [&](const std::vector<std::string>& batch) {
        for (const std::string& bytes : batch)
          std::ranges::copy(from_bytes(bytes), std::back_inserter(values));
      });
  return values;
}

std::optional<ShiftsOverTrees> test_over_trees(Job& job, Watch& watch, const SampleScans& scans,
                                               std::size_t simulations) {
  const std::vector<double> fits =
      gather_numbers(job, watch, "sampled trees", scans.size(),
                     [&](std::int64_t i) { return scans.fit(i, watch.pulse()); });
  const std::size_t wanted = scans.size() == 0 ? 0 : simulations;
  std::vector<double> simulated =
      gather_numbers(job, watch, "simulations for the sampled trees", wanted, [&](std::int64_t i) {
        Rng rng = make_rng(job.config.seed(), simulations + i);
        return std::vector{scans.simulate_largest(i, rng, watch.pulse())};
      });
  std::ranges::sort(simulated);
  return scans.combine(fits, simulated);
}

Record over_trees_record(const CladeOverTrees& found) {
  Record record{
      {"share", found.share}, {"tested", found.tested}, {"significant", found.significant}};
  add_statistics(record["log_ratio"], found.log_ratio);
  add_statistics(record["p_value"], found.p_value);
  add_statistics(record["net_inside"], found.net_inside);
  add_statistics(record["net_outside"], found.net_outside);
  return record;
}

Record clade_test_record(const TreeInput& input, const CladeResult& result) {
  Record record{{"name", input.default_name(result.clade.node)},
                {"taxa", input.taxa(result.clade.node)},
                {"tips", input.tree().tips_below(result.clade.node)},
                {"age", result.clade.age.value_or(std::nan(""))},
                {"log_ratio", result.log_ratio},
                {"p_value", result.p_value},
                {"inside", rates_record(result.inside)},
                {"outside", rates_record(result.outside)},
                {"slowinski_guyer", result.sisters.slowinski_guyer},
                {"mcconway_sims", result.sisters.mcconway_sims},
                {"perfect_information", result.sisters.perfect_information}};
  if (result.over_trees != nullptr) record["over_trees"] = over_trees_record(*result.over_trees);
  return record;
}

// Empty if all is done.
std::string unfinished_part(const ShiftSetup& setup, const ShiftResults& found) {
  const auto wanted = static_cast<std::size_t>(setup.simulations);
  if (found.clades.size() < setup.scan->clades().size()) {
    return fmt::format("only {} of the {} clades were tested, and there are no p-values",
                       found.clades.size(), setup.scan->clades().size());
  }
  if (found.simulations < wanted) {
    return fmt::format("the p-values rest on {} of the {} simulations{}", found.simulations, wanted,
                       setup.sample_scans ? ", and the sampled trees were not tested" : "");
  }
  if (!setup.sample_scans || setup.sample_scans->size() == 0) return {};
  if (found.over_trees == nullptr) return "there are no results over the sampled trees";
  if (found.over_trees->simulations == wanted) return {};
  return fmt::format("the p-values over the sampled trees rest on {} of the {} simulations",
                     found.over_trees->simulations, wanted);
}

Outcome test_clades(Job& job) {
  Config& config = job.config;
  Watch watch(job.listener);
  const ShiftSetup setup(config);
  watch.obey(config.settings(), {"shifts", "mcmc"});
  job.tell();
  const ShiftScan& scan = *setup.scan;
  constexpr std::size_t kNumbersPerFit = 5;
  const std::vector<double> fits =
      gather_numbers(job, watch, "clades", scan.clades().size(), [&](std::int64_t i) {
        const auto [log_ratio, outside, inside] = scan.fit(scan.clades()[i]);
        return std::vector{log_ratio, inside.birth, inside.death, outside.birth, outside.death};
      });
  const auto tested = std::span(scan.clades()).first(fits.size() / kNumbersPerFit);
  std::vector<double> simulated =
      gather_numbers(job, watch, "simulations", setup.simulations, [&](std::int64_t i) {
        Rng rng = make_rng(config.seed(), i);
        return std::vector{scan.simulate_largest(rng, watch.pulse())};
      });
  std::ranges::sort(simulated);
  const std::optional<ShiftsOverTrees> over_trees =
      setup.sample_scans ? test_over_trees(job, watch, *setup.sample_scans, setup.simulations)
                         : std::nullopt;

  const SisterGroups sisters(setup.input.tree(), setup.ages, setup.is_arbitrary);
  ShiftResults found{{}, simulated.size(), over_trees ? &*over_trees : nullptr};
  std::vector<CladeResult>& results = found.clades;
  for (const TestedClade& clade : tested) {
    const auto fit = std::span(fits).subspan(kNumbersPerFit * results.size());
    results.push_back({clade,
                       fit[0],
                       scan_p_value(fit[0], simulated),
                       sisters.at(clade.node),
                       {0, fit[1], fit[2]},
                       {0, fit[3], fit[4]},
                       over_trees ? &over_trees->clades[results.size()] : nullptr});
  }
  std::ranges::stable_sort(results, std::greater(), [](const CladeResult& result) {
    return std::fmax(result.log_ratio, -1);
  });
  job.summary.add("simulations", simulated.size());
  if (over_trees) {
    Record record{{"trees", over_trees->trees},
                  {"simulations", over_trees->simulations},
                  {"significant", over_trees->significant}};
    add_statistics(record["best_p_value"], over_trees->best_p_value);
    job.summary.add("over_trees", record);
  }
  job.summary.add_list("shifts", results.size(),
                       [&](std::size_t i) { return clade_test_record(setup.input, results[i]); });
  const std::string lack = unfinished_part(setup, found);
  if (!lack.empty()) watch.explain(lack);
  job.open_folder();
  if (results.empty()) return {true, ""};
  job.write_report(shift_page(setup, config, found));
  return {!lack.empty(), shift_table(setup, config, found)};
}

// Without a tree, the section is for an experiment.
void check_shifts(Inspection& found) {
  if (found.has("shifts") && found.has_tree)
    found.try_to_read([](Config& copy) { const ShiftSetup checked(copy); });
}

}  // namespace

CommandSpec shifts_spec() {
  using enum Option::Type;
  return {.name = "shifts",
          .description = "Test clades for a shift in diversification.",
          .run = test_clades,
          .keys = {{Option{"shifts", kObject, "What `shifts` tests."}.holding("shifts")},
                   {{"shifts", shift_test_options()}, {"tested_clade", tested_clade_options()}}},
          .check = check_shifts,
          .uses_cluster = true,
          .takes_dated_tree = true};
}

}  // namespace stemcrown
