#include "traits/sampled_fits.hpp"

#include <fmt/format.h>

#include <numeric>

#include "results/text_table.hpp"

namespace stemcrown {
namespace {

// Of a painting by clades, which has one regime on each branch.
std::vector<int> painted_clades(const Tree& tree, const traits::Painting& painting) {
  std::vector<int> clades;
  for (int v = 0; v < tree.root(); ++v) {
    if (painting.along(v)[0].regime != painting.along(tree.parent(v))[0].regime)
      clades.push_back(v);
  }
  return clades;
}

std::optional<traits::Painting> carry_painting(const Tree& from, const traits::Painting& painting,
                                               const SampledTree& sampled) {
  const Tree& tree = sampled.tree;
  std::vector<int> regimes(tree.node_count(), -1);
  regimes.back() = painting.along(from.root())[0].regime;
  for (const int v : painted_clades(from, painting)) {
    if (sampled.node_of[v] == kNoNode) return std::nullopt;
    regimes[sampled.node_of[v]] = painting.along(v)[0].regime;
  }
  for (int v = tree.root() - 1; v >= 0; --v) {
    if (regimes[v] < 0) regimes[v] = regimes[tree.parent(v)];
  }
  return traits::Painting(regimes, painting.names);
}

traits::Data carry_rows(traits::Data data, const SampledTree& sampled) {
  for (int& tip : data.tips) tip = sampled.node_of[tip];
  std::vector<int> order(data.tips.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int row) { return data.tips[row]; });
  std::ranges::sort(data.tips);
  for (traits::Matrix* matrix : {&data.values, &data.errors, &data.predictors}) {
    if (matrix->size() > 0) *matrix = (*matrix)(order, Eigen::indexing::all).eval();
  }
  return data;
}

void add_clade_shares(TraitResults& results, const TraitSetup::Candidate& model, std::size_t used,
                      std::size_t all, Record& record) {
  const TraitSetup& setup = results.setup;
  record["share_of_trees"] = static_cast<double>(used) / static_cast<double>(all);
  std::vector<report::Page::Row> rows{{model.name + ": clade", "regime", "share of trees"}};
  const traits::Painting& painting = model.family.painting;
  for (const int v : painted_clades(setup.input.tree(), painting)) {
    const std::string& regime = painting.names[painting.along(v)[0].regime];
    record["clades"].push_back(results.clade_record(v));
    record["clades"].back()["regime"] = regime;
    rows.push_back({setup.input.default_name(v), regime, table_number(setup.sample.share(v))});
  }
  if (rows.size() > 1) results.add_table(rows);
  if (used == all) return;
  Context& context = results.config.context();
  (used < 2 ? context.warnings : context.notes)
      .push_back(fmt::format("{}: {} of the {} sampled trees have all its clades, {}", model.name,
                             used, all,
                             used < 2 ? "which is too few to repeat the fit; use more trees, or "
                                        "paint clades that have more support"
                                      : "and it is fitted on those alone"));
}

}  // namespace

std::optional<CarriedModel> carry_model(const TraitSetup& setup, const TraitSetup::Candidate& model,
                                        const SampledTree& sampled) {
  const Tree& tree = setup.input.tree();
  if (!setup.sample.topology_varies())
    return CarriedModel{{tree, sampled.matched_lengths()}, model.family, model.regression.data};
  traits::Family family = model.family;
  if (!family.painting.starts.empty()) {
    std::optional<traits::Painting> painting = carry_painting(tree, family.painting, sampled);
    if (!painting) return std::nullopt;
    family.painting = std::move(*painting);
  }
  return CarriedModel{{sampled.tree, sampled.lengths},
                      std::move(family),
                      carry_rows(model.regression.data, sampled)};
}

// The error of an estimate is that within a tree together with the spread among the trees.
void add_over_trees(TraitResults& results, const TraitSetup::Candidate& model,
                    SampledEstimates estimates, Record& record) {
  const std::size_t all = estimates.size();
  std::erase_if(estimates, [](const auto& own) { return own.empty(); });
  if (results.setup.sample.topology_varies())
    add_clade_shares(results, model, estimates.size(), all, record);
  if (estimates.size() < 2) return;
  std::vector<report::Page::Row> rows{
      {fmt::format("{} over {} trees", model.name, estimates.size()), "mean", "sd among trees",
       "total error"}};
  for (const traits::Estimate& first : estimates[0]) {
    std::vector<double> values;
    double within = 0;
    int with_errors = 0;
    for (const auto& of_tree : estimates) {
      const auto own = std::ranges::find(of_tree, first.name, &traits::Estimate::name);
      if (own == of_tree.end() || std::isnan(own->value)) continue;
      values.push_back(own->value);
      if (!std::isnan(own->error)) within += (square(own->error) - within) / ++with_errors;
    }
    if (values.empty()) continue;
    const Summary summary = summarise(std::array{std::span<const double>(values)});
    const double total = with_errors == 0 ? std::nan("") : std::sqrt(within + square(summary.sd));
    add_statistics(record["over_trees"][first.name], summary);
    record["over_trees"][first.name]["total_error"] = total;
    rows.push_back(
        {first.name, table_number(summary.mean), table_number(summary.sd), table_number(total)});
  }
  results.add_table(rows);
}

}  // namespace stemcrown
