#include <fmt/format.h>

#include <numeric>

#include "results/text_table.hpp"
#include "stemcrown/traits/estimates.hpp"
#include "stemcrown/traits/nested_test.hpp"
#include "stemcrown/traits/nesting.hpp"
#include "stemcrown/traits/states.hpp"
#include "stemcrown/traits/tails.hpp"
#include "traits/sampled_fits.hpp"

namespace stemcrown {
namespace {

using Candidate = TraitSetup::Candidate;

constexpr double kLevel = 0.05;

traits::Fit fit_candidate(const TraitSetup& setup, const Candidate& model,
                          const traits::Phylogeny& phylogeny,
                          const std::vector<traits::Model>& starts = {}) {
  const traits::Labels labels{setup.table.names(), model.regression.predictors};
  try {
    return fit_family(phylogeny, model.family, model.regression.data, &labels, starts);
  } catch (const InputError& error) {
    model.settings.fail(setup.explain(error, phylogeny, model.regression.data));
  }
}

// A fit that was stopped is left blank.
bool is_fitted(const traits::Fit& fit) { return fit.observations > 0; }

// Restricted likelihoods are those of residuals, so they compare only under one design.
bool is_comparable(const Candidate& model, const traits::Fit& fit, const Candidate& base,
                   const traits::Fit& base_fit) {
  if (!is_fitted(fit) || !is_fitted(base_fit) ||
      model.regression.data.tips != base.regression.data.tips)
    return false;
  const auto only_a_mean = [](const traits::Fit& own) { return own.best.model.blocks == 1; };
  return !model.family.restricted || &model == &base ||
         (model.regression.predictors == base.regression.predictors && only_a_mean(fit) &&
          only_a_mean(base_fit));
}

bool extends(const Candidate& model, const Candidate& base, const Tree& tree) {
  return model.regression.data.tips == base.regression.data.tips &&
         is_nested(base.family, model.family, tree.node_count()) &&
         std::ranges::all_of(base.regression.predictors, [&](const std::string& name) {
           return std::ranges::count(model.regression.predictors, name) > 0;
         });
}

// A model that ended below one of its special cases has missed its peak, and starts again from
// there.
std::vector<traits::Fit> fit_candidates(const TraitSetup& setup, Watch& watch, int threads) {
  const std::vector<Candidate>& models = setup.models;
  const Tree& tree = setup.input.tree();
  std::vector<traits::Fit> fits(models.size());
  watch.for_each("models", static_cast<int>(models.size()), threads,
                 [&](int i) { fits[i] = fit_candidate(setup, models[i], setup.phylogeny); });
  std::vector<std::size_t> order(models.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return fits[i].parameters; });
  for (const std::size_t i : order) {
    for (const std::size_t j : order) {
      if (fits[j].best.log_likelihood < fits[i].best.log_likelihood + 1e-4 ||
          !is_comparable(models[i], fits[i], models[j], fits[j]) ||
          !extends(models[i], models[j], tree))
        continue;
      const traits::Model start =
          as_start(fits[j].best.model, models[j].family, models[i].family, setup.phylogeny);
      fits[i] = {};
      watch.for_each("further fits", 1, 1, [&](int) {
        fits[i] = fit_candidate(setup, models[i], setup.phylogeny, {start});
      });
    }
  }
  return fits;
}

double p_value_against_first(const TraitSetup& setup, const std::vector<traits::Fit>& fits, int i) {
  if (!extends(setup.models[i], setup.models[0], setup.input.tree())) return std::nan("");
  const auto fitted = [&](int k) {
    return traits::FittedFamily{setup.models[k].family, setup.models[k].regression.data, fits[k]};
  };
  return nested_p_value(setup.phylogeny, fitted(0), fitted(i));
}

void add_f_tests(TraitResults& results, const Candidate& model, const traits::Fit& fit,
                 Record& record) {
  std::vector<TraitTable::Term> terms = model.regression.terms;
  if (terms.size() > 1)
    terms.push_back({"all terms", 0, static_cast<int>(model.regression.predictors.size())});
  std::vector<report::Page::Row> rows{
      {model.name + ": term", "trait", "F", "df", "residual df", "p-value", "R2"}};
  for (const TraitTable::Term& term : terms) {
    for (int trait = 0; trait < std::ssize(results.setup.table.names()); ++trait) {
      const std::optional<traits::FTest> test = test_predictors(fit, trait, term.first, term.count);
      if (!test) continue;
      const std::string& name = results.setup.table.names()[trait];
      record["f_tests"].push_back({{"term", term.name},
                                   {"trait", name},
                                   {"f", test->statistic},
                                   {"df", {test->degrees, test->residual_degrees}},
                                   {"p_value", test->p_value},
                                   {"r_squared", test->r_squared}});
      rows.push_back({term.name, name, table_number(test->statistic), std::to_string(test->degrees),
                      std::to_string(test->residual_degrees), table_number(test->p_value),
                      table_number(test->r_squared)});
    }
  }
  if (rows.size() > 1) results.add_table(rows);
}

// Every model's estimates on one sampled tree, with its test against the first model.
SampledEstimates fit_on_sampled(const TraitSetup& setup, const SampledTree& sampled) {
  const std::vector<Candidate>& models = setup.models;
  SampledEstimates found(models.size());
  std::optional<CarriedModel> base;
  traits::Fit base_fit;
  for (std::size_t i = 0; i < models.size(); ++i) {
    std::optional<CarriedModel> own = carry_model(setup, models[i], sampled);
    if (!own) continue;
    own->phylogeny.pulse = setup.phylogeny.pulse;
    const traits::Labels labels{setup.table.names(), models[i].regression.predictors};
    const auto fit_from = [&](const std::vector<traits::Model>& starts) {
      try {
        traits::Fit fit = fit_family(own->phylogeny, own->family, own->data, &labels, starts);
        if (!fit.converged) throw InputError(fit.warnings[0]);
        return fit;
      } catch (const InputError& error) {
        models[i].settings.fail(
            fmt::format("on the sampled tree at {}, {}", sampled.place, error.what()));
      }
    };
    traits::Fit fit = fit_from({});
    const bool is_compared = base && is_comparable(models[i], fit, models[0], base_fit);
    const bool is_tested = base && extends(models[i], models[0], setup.input.tree());
    if (is_compared && is_tested && fit.best.log_likelihood < base_fit.best.log_likelihood - 1e-4)
      fit = fit_from({as_start(base_fit.best.model, base->family, own->family, own->phylogeny)});
    found[i] = fit.estimates;
    const auto add = [&](const char* name, double value) {
      found[i].push_back({name, value, std::nan("")});
    };
    add("aic", fit.aic());
    if (i > 0) {
      add("likelihood_ratio", is_compared
                                  ? 2 * (fit.best.log_likelihood - base_fit.best.log_likelihood)
                                  : std::nan(""));
      add("p_value",
          is_tested ? traits::nested_p_value(own->phylogeny, {base->family, base->data, base_fit},
                                             {own->family, own->data, fit})
                    : std::nan(""));
    } else {
      base = std::move(own);
      base_fit = std::move(fit);
    }
  }
  return found;
}

// By model, and then by tree. A stop leaves the trees that are finished.
std::vector<SampledEstimates> fit_on_sample(TraitResults& results, int threads) {
  const TraitSetup& setup = results.setup;
  const std::vector<SampledTree>& trees = setup.sample.trees();
  std::vector<SampledEstimates> by_tree(trees.size());
  const bool whole =
      results.watch.for_each("sampled trees", static_cast<int>(trees.size()), threads,
                             [&](int t) { by_tree[t] = fit_on_sampled(setup, trees[t]); });
  const std::size_t lacking = std::erase_if(by_tree, [](const auto& own) { return own.empty(); });
  if (!whole)
    results.unfinished.push_back(fmt::format("{} of the {} sampled trees", lacking, trees.size()));
  std::vector<SampledEstimates> all(setup.models.size());
  for (SampledEstimates& found : by_tree) {
    for (std::size_t i = 0; i < found.size(); ++i) all[i].push_back(std::move(found[i]));
  }
  return all;
}

std::vector<double> test_candidates(TraitResults& results, const std::vector<traits::Fit>& fits,
                                    int threads) {
  std::vector<double> p_values(fits.size(), std::nan(""));
  const bool whole = results.watch.for_each(
      "p-values", static_cast<int>(fits.size()) - 1, threads,
      [&](int i) { p_values[i + 1] = p_value_against_first(results.setup, fits, i + 1); });
  if (!whole) results.unfinished.emplace_back("some p-values");
  return p_values;
}

void add_ancestors(TraitResults& results, const Candidate& model, const traits::Solution& best) {
  constexpr double kNormalQuantile = 1.959963984540054;
  const TraitSetup& setup = results.setup;
  // Like the coefficients' errors, these use the rate with the residual degrees of freedom.
  traits::Model unbiased = best.model;
  if (!model.family.restricted &&
      traits::Profile::is_separable(model.family, model.regression.data)) {
    const double factor = 1.0 * best.whitened.count / (best.whitened.count - best.rank);
    for (auto& regime : unbiased.regimes) regime.sigma2 *= factor;
    unbiased.error *= factor;
  }
  const TraitTable::Regression& regression = model.regression;
  traits::NodeStates states = ancestral_states(
      setup.phylogeny, model.family.painting, unbiased, regression.data, best.coefficients,
      best.covariance,
      regression.predictors.empty() ? traits::NodePredictors()
                                    : predictors_at_nodes(setup.phylogeny, regression.at_tips));
  // An exact measurement is the tip's state, even if its row lacks a predictor and was not fitted.
  const traits::Data& measured = setup.table.data();
  for (int row = 0; row < measured.values.rows() && best.model.error.size() == 0; ++row) {
    for (int trait = 0; trait < measured.values.cols(); ++trait) {
      if (std::isnan(measured.values(row, trait)) ||
          (measured.errors.size() > 0 && measured.errors(row, trait) > 0))
        continue;
      states.means(measured.tips[row], trait) = measured.values(row, trait);
      states.variances(measured.tips[row], trait) = 0;
    }
  }
  std::string& text = results.files["traits-ancestors.tsv"];
  const auto add_line = [&](std::vector<std::string> cells, const std::string& share) {
    if (setup.sample.topology_varies()) cells.push_back(share);
    text += tsv_line(cells);
  };
  if (text.empty())
    add_line({"model", "node", "trait", "mean", "sd", "q025", "q975"}, "share_of_trees");
  for (int v = setup.input.tree().root(); v >= 0; --v) {
    for (int trait = 0; trait < states.means.cols(); ++trait) {
      const double mean = states.means(v, trait);
      const double sd = std::sqrt(states.variances(v, trait));
      add_line(
          {model.name, setup.input.default_name(v), setup.table.names()[trait],
           fmt::to_string(mean), fmt::to_string(sd), fmt::to_string(mean - kNormalQuantile * sd),
           fmt::to_string(mean + kNormalQuantile * sd)},
          fmt::to_string(setup.sample.share(v)));
    }
  }
}

void add_simulations(TraitResults& results, const Candidate& model, const traits::Solution& best,
                     Rng rng) {
  const TraitSetup& setup = results.setup;
  const traits::Data& data = model.regression.data;
  const int count = model.settings["simulate"].integer();
  if (1.0 * count * static_cast<double>(data.values.size()) > 1e8)
    model.settings["simulate"].fail("would write more than 100 million values; lower it");
  std::string& text = results.files["traits-simulated.tsv"];
  std::vector<std::string> cells{"model", "replicate", "taxon"};
  cells.insert(cells.end(), setup.table.names().begin(), setup.table.names().end());
  if (text.empty()) text = tsv_line(cells);
  for (int replicate = 1; replicate <= count; ++replicate) {
    setup.phylogeny.pulse({"simulated data sets", replicate - 1, count});
    const traits::Matrix values = simulate_data(setup.phylogeny, model.family.painting, best.model,
                                                data, best.coefficients, rng);
    for (int row = 0; row < values.rows(); ++row) {
      cells = {model.name, std::to_string(replicate), setup.input.tip_names()[data.tips[row]]};
      for (const double value : values.row(row)) cells.push_back(fmt::to_string(value));
      text += tsv_line(cells);
    }
  }
}

}  // namespace

void add_trait_models(TraitResults& results, int threads) {
  const std::vector<Candidate>& models = results.setup.models;
  std::vector<traits::Fit> fits = fit_candidates(results.setup, results.watch, threads);
  std::vector<std::size_t> fitted;
  for (std::size_t i = 0; i < models.size(); ++i) {
    if (is_fitted(fits[i])) {
      fitted.push_back(i);
    } else {
      results.unfinished.push_back("the model " + models[i].name);
    }
  }
  const std::vector<double> p_values = test_candidates(results, fits, threads);
  std::vector<SampledEstimates> over_trees = fit_on_sample(results, threads);
  std::vector<Record> records(models.size());
  std::vector<report::Page::Row> rows{
      {"model", "log-likelihood", "parameters", "AIC", "AICc", "BIC", "LR", "p-value"}};
  for (const std::size_t i : fitted) {
    const traits::Fit& fit = fits[i];
    const bool comparable = is_comparable(models[i], fit, models[0], fits[0]);
    if (!comparable && is_fitted(fits[0]))
      fits[i].remarks.push_back("its rows or, under REML, its means differ from those of " +
                                models[0].name + ", so their criteria cannot be compared");
    const double ratio = comparable && i > 0
                             ? 2 * (fit.best.log_likelihood - fits[0].best.log_likelihood)
                             : std::nan("");
    const double p_value = p_values[i];
    if (p_value > kLevel &&
        traits::chi_square_tail(ratio, fit.parameters - fits[0].parameters) < kLevel) {
      fits[i].warnings.push_back(
          "with so many traits or so few tips, its LR and its criteria overstate its gain over " +
          models[0].name + "; go by its p-value, which allows for that");
    }
    std::vector<std::string> remarks = fit.warnings;
    remarks.insert(remarks.end(), fit.remarks.begin(), fit.remarks.end());
    records[i] = {{"name", models[i].name},       {"log_likelihood", fit.best.log_likelihood},
                  {"parameters", fit.parameters}, {"aic", fit.aic()},
                  {"aicc", fit.aicc()},           {"bic", fit.bic()},
                  {"likelihood_ratio", ratio},    {"p_value", p_value},
                  {"converged", fit.converged},   {"remarks", remarks}};
    const auto fixed = [](double value) {
      return std::isnan(value) ? "-" : fmt::format("{:.2f}", value);
    };
    rows.push_back({models[i].name, fixed(fit.best.log_likelihood), std::to_string(fit.parameters),
                    fixed(fit.aic()), fixed(fit.aicc()), fixed(fit.bic()), fixed(ratio),
                    table_number(p_value)});
  }
  results.page.heading("Models");
  results.page.paragraph(
      "Lower criteria are better. LR is twice the gain over the first model. There is a "
      "p-value where that is a special case of the other. It allows for the numbers of tips and "
      "traits, which LR and the criteria do not.");
  results.add_table(rows);
  for (const std::size_t i : fitted) {
    results.page.heading(models[i].name);
    for (const std::string& remark : fits[i].remarks) {
      results.page.paragraph("Note: " + remark + ".");
      results.config.context().notes.push_back(models[i].name + ": " + remark);
    }
    for (const std::string& warning : fits[i].warnings)
      results.config.context().warnings.push_back(models[i].name + ": " + warning);
    results.add_estimates(fits[i].estimates, records[i]);
    add_f_tests(results, models[i], fits[i], records[i]);
    if (!over_trees[i].empty())
      add_over_trees(results, models[i], std::move(over_trees[i]), records[i]);
    if (models[i].family.painting.size() > 1)
      results.add_tree(fmt::format("model-{}", i + 1), models[i].family.painting);
    const auto add = [&](const std::string& what, const std::function<void()>& part) {
      if (!results.watch.for_each("tables of " + what, 1, 1, [&](int) { part(); }))
        results.unfinished.push_back(fmt::format("the {} of {}", what, models[i].name));
    };
    if (models[i].settings["ancestors"].flag())
      add("ancestors", [&] { add_ancestors(results, models[i], fits[i].best); });
    if (models[i].settings["simulate"].integer() > 0) {
      add("simulations", [&] {
        add_simulations(results, models[i], fits[i].best, make_rng(results.config.seed(), i));
      });
    }
  }
  results.summary.add_list("models", fitted.size(),
                           [&](std::size_t k) { return records[fitted[k]]; });
}

}  // namespace stemcrown
