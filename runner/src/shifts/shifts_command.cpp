#include "shifts/shifts_command.hpp"

#include <fmt/format.h>

#include "results/batches.hpp"
#include "results/inspection.hpp"
#include "results/summary_file.hpp"
#include "results/text_table.hpp"
#include "shifts/shift_setup.hpp"
#include "stemcrown/core/marginals.hpp"
#include "stemcrown/core/version.hpp"
#include "stemcrown/shifts/sister_groups.hpp"

namespace stemcrown {
namespace {

constexpr double kSignificant = 0.05;

struct CladeResult {
  TestedClade clade;
  double log_ratio;
  double p_value;
  SisterStatistics sisters;
};

std::vector<report::Page::Row> top_clades(const ShiftSetup& setup,
                                          const std::vector<CladeResult>& results,
                                          std::size_t most) {
  std::vector<report::Page::Row> rows{{"clade", "tips", "shift's age", "log ratio", "p-value",
                                       "Slowinski-Guyer p", "McConway-Sims",
                                       "perfect information"}};
  for (const CladeResult& result : std::span(results).first(std::min(most, results.size()))) {
    rows.push_back({setup.input.default_name(result.clade.node),
                    std::to_string(setup.input.tree().tips_below(result.clade.node)),
                    result.clade.age ? table_number(*result.clade.age) : "any",
                    table_number(result.log_ratio), table_number(result.p_value),
                    table_number(result.sisters.slowinski_guyer),
                    table_number(result.sisters.mcconway_sims),
                    table_number(result.sisters.perfect_information)});
  }
  return rows;
}

std::string shift_verdict(const ShiftSetup& setup, const CladeResult& top) {
  const std::string name = setup.input.default_name(top.clade.node);
  if (std::isnan(top.p_value))
    return fmt::format("The best place for a shift is {}. Without simulations there is no p-value.",
                       name);
  return fmt::format("{} {} has p = {:.3g}, which allows for all the clades tested.",
                     top.p_value <= kSignificant
                         ? "There is evidence of a shift:"
                         : "There is no clear evidence of a shift: the best clade,",
                     top.p_value <= kSignificant ? name : name + ",", top.p_value);
}

report::Page shift_page(const ShiftSetup& setup, Config& config,
                        const std::vector<CladeResult>& results, std::size_t simulations) {
  constexpr std::size_t kListed = 20;
  const Tree& tree = setup.input.tree();
  report::TreeArt art{setup.input.tip_names(), setup.ages, config.time_unit()};
  if (!setup.scan->is_dated()) {
    art.ages.resize(tree.node_count());
    for_each_marginal(
        setup.scan->null_prior(), Nodes::kAll,
        [&](int v, const AgeDistribution& marginal) { art.ages[v] = marginal.quantile(0.5); });
    art.axis = "Prior median age";
  }
  const double hottest = std::fmax(results[0].log_ratio, 6);
  art.branch_colours.assign(tree.node_count(), report::heat(0));
  for (const double level : {0.0, 0.5, 1.0})
    art.legend.emplace_back(fmt::format("Log ratio {:.3g}", level * hottest), report::heat(level));
  std::vector<int> wanted;
  for (const CladeResult& result : results) {
    const int v = result.clade.node;
    if (art.nodes.contains(v)) continue;
    art.branch_colours[v] = report::heat(result.log_ratio / hottest);
    art.nodes[v] = {
        .tip = fmt::format("{}: log ratio {}, p-value {}", setup.input.default_name(v),
                           table_number(result.log_ratio), table_number(result.p_value)),
        .colour = art.branch_colours[v],
        .badge = wanted.empty() ? "best" : ""};
    if (wanted.size() < kListed) wanted.push_back(v);
  }
  report::Page page("Shifts in diversification");
  page.verdict(!std::isnan(results[0].p_value), shift_verdict(setup, results[0]));
  page.paragraph(
      "Each stem is coloured by the evidence for a shift on it. One shift also raises the ratios "
      "of the clades around it.");
  page.tree("tree", report::TreeView(tree, wanted), art);
  page.table(top_clades(setup, results, kListed));
  page.heading("Methods");
  page.paragraph(fmt::format(
      "With Stemcrown {}, {} clades of a tree of {} tips were each tested for a shift in "
      "diversification by the likelihood "
      "ratio of Didier (2019), with fitted {} rates and a sampling fraction of {}.{}{}",
      STEMCROWN_VERSION, results.size(), tree.tip_count(),
      setup.family.with_death ? "birth and death" : "Yule", setup.family.sampling,
      setup.scan->is_dated() ? "" : " Node ages were integrated out under the calibrations.",
      simulations == 0 ? ""
                       : fmt::format(" P-values compare each ratio with the largest in each of {} "
                                     "random trees without shifts (seed {}).",
                                     simulations, config.seed())));
  return page;
}

Outcome test_clades(Job& job) {
  Config& config = job.config;
  const ShiftSetup setup(config);
  job.tell();
  const ShiftScan& scan = *setup.scan;
  const auto gather = [&](const char* what, std::size_t count,
                          const std::function<double(std::int64_t)>& value_of) {
    std::vector<double> values;
    run_in_batches(
        job.request, job.listener, what, 0, static_cast<std::int64_t>(count),
        [&](std::int64_t i) { return to_bytes(std::array{value_of(i)}); },
        [&](const std::vector<std::string>& batch) {
          for (const std::string& bytes : batch) values.push_back(from_bytes(bytes)[0]);
        });
    return values;
  };
  const std::vector<double> ratios = gather("clades", scan.clades().size(), [&](std::int64_t i) {
    return scan.log_ratio(scan.clades()[i]);
  });
  if (ratios.size() < scan.clades().size())
    return {true, "interrupted before every clade was tested\n"};
  std::vector<double> simulated = gather("simulations", setup.simulations, [&](std::int64_t i) {
    Rng rng = make_rng(config.seed(), i);
    return scan.simulate_largest(rng);
  });
  std::ranges::sort(simulated);

  const SisterGroups sisters(setup.input.tree(), setup.ages);
  std::vector<CladeResult> results;
  for (const TestedClade& clade : scan.clades()) {
    const double ratio = ratios[results.size()];
    results.push_back({clade, ratio, scan_p_value(ratio, simulated), sisters.at(clade.node)});
  }
  std::ranges::stable_sort(results, std::greater(), [](const CladeResult& result) {
    return std::fmax(result.log_ratio, -1);
  });
  job.summary.add("simulations", simulated.size());
  job.summary.add_list("shifts", results.size(), [&](std::size_t i) {
    const CladeResult& result = results[i];
    return Record{{"name", setup.input.default_name(result.clade.node)},
                  {"taxa", setup.input.taxa(result.clade.node)},
                  {"tips", setup.input.tree().tips_below(result.clade.node)},
                  {"age", result.clade.age.value_or(std::nan(""))},
                  {"log_ratio", result.log_ratio},
                  {"p_value", result.p_value},
                  {"slowinski_guyer", result.sisters.slowinski_guyer},
                  {"mcconway_sims", result.sisters.mcconway_sims},
                  {"perfect_information", result.sisters.perfect_information}};
  });
  job.open_folder();
  job.write_report(shift_page(setup, config, results, simulated.size()));
  std::vector<report::Page::Row> rows = top_clades(setup, results, 10);
  for (auto& row : rows) row.resize(5);
  return {std::ssize(simulated) < setup.simulations,
          text_table(rows) + shift_verdict(setup, results[0]) + '\n'};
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
