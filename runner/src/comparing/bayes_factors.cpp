#include "comparing/bayes_factors.hpp"

#include <fmt/format.h>

#include <map>

#include "dating/prose.hpp"
#include "results/text_table.hpp"

namespace stemcrown {
namespace {

constexpr double kClearFactor = 3;  // In logs.

// Empty if the run can have a Bayes factor.
std::string obstacle_to_weighing(const FinishedRun& run) {
  if (!run.has_data) return "no data were used";
  if (!run.why_no_evidence.empty()) return run.why_no_evidence;
  if (!run.converged) return "the run has not converged";
  if (run.stopped_early) return "the marginal likelihood is not finished";
  if (!run.evidence) return "there is no marginal likelihood; set mcmc.marginal_likelihood to true";
  return run.data_digest.empty() ? "summary.json does not say which data were used" : "";
}

// The steps are those of Kass and Raftery (1995).
std::string evidence_words(const BayesFactor& factor) {
  const double size = -factor.log_factor;
  if (size < 2 * factor.error) return "equal within error";
  return size < 1              ? "about as good"
         : size < kClearFactor ? "somewhat worse"
         : size < 5            ? "clearly worse"
                               : "far worse";
}

std::string preference_sentence(std::span<const FinishedRun> runs,
                                std::span<const BayesFactor> factors, int best) {
  std::vector<std::string> close{'"' + runs[best].name + '"'};
  std::vector<std::string> worse;
  for (int i = 0; i < std::ssize(runs); ++i) {
    if (i == best || factors[i].against != best) continue;
    const bool is_worse = -factors[i].log_factor >= std::max(kClearFactor, 2 * factors[i].error);
    (is_worse ? worse : close).push_back('"' + runs[i].name + '"');
  }
  if (worse.empty()) return fmt::format("The data do not choose clearly among {}.", listed(close));
  return fmt::format("The data clearly prefer {} to {}.", close[0], listed(worse));
}

Record run_record(std::span<const FinishedRun> runs, std::size_t i, const BayesFactor& factor) {
  const FinishedRun& run = runs[i];
  Record record{{"name", run.name}, {"folder", run.folder.string()}, {"converged", run.converged}};
  if (run.evidence) {
    record["log_marginal_likelihood"] = run.evidence->log_marginal_likelihood;
    record["log_marginal_likelihood_error"] = run.evidence->error;
  }
  if (factor.against < 0) {
    record["no_bayes_factor"] = factor.why_none;
  } else {
    record["against"] = runs[factor.against].name;
    record["log_bayes_factor"] = factor.log_factor;
    record["log_bayes_factor_error"] = factor.error;
  }
  return record;
}

std::vector<report::Page::Row> run_rows(std::span<const FinishedRun> runs,
                                        std::span<const BayesFactor> factors, std::size_t groups) {
  std::vector<report::Page::Row> rows{{"run", "converged"}};
  if (groups > 0)
    rows[0].insert(rows[0].end(), {"log marginal likelihood", "log Bayes factor", "verdict"});
  for (int i = 0; i < std::ssize(runs); ++i) {
    const BayesFactor& factor = factors[i];
    rows.push_back({runs[i].name, runs[i].converged ? "yes" : "NO"});
    if (factor.against < 0) {
      rows.back().resize(rows[0].size(), "-");
      continue;
    }
    rows.back().push_back(fmt::format(
        "{:.2f} +/- {:.2f}", runs[i].evidence->log_marginal_likelihood, runs[i].evidence->error));
    if (factor.against == i) {
      rows.back().insert(rows.back().end(),
                         {"0", groups > 1 ? "the best for its data" : "the best"});
      continue;
    }
    rows.back().push_back(fmt::format("{:.2f} +/- {:.2f}", factor.log_factor, factor.error));
    rows.back().push_back(evidence_words(factor) +
                          (groups > 1 ? " (against " + runs[factor.against].name + ")" : ""));
  }
  return rows;
}

}  // namespace

std::vector<BayesFactor> find_bayes_factors(std::span<const FinishedRun> runs) {
  std::vector<BayesFactor> factors(runs.size());
  std::map<std::string, std::vector<int>> by_data;
  for (int i = 0; i < std::ssize(runs); ++i) {
    factors[i].why_none = obstacle_to_weighing(runs[i]);
    if (factors[i].why_none.empty()) by_data[runs[i].data_digest].push_back(i);
  }
  const auto level = [&](int i) { return runs[i].evidence->log_marginal_likelihood; };
  for (const auto& [digest, group] : by_data) {
    if (group.size() == 1) {
      factors[group[0]].why_none =
          by_data.size() == 1 ? "no other run has a marginal likelihood to set it against"
                              : "no other run with a marginal likelihood has the same data";
      continue;
    }
    const int best = std::ranges::max(group, {}, level);
    for (const int i : group) {
      factors[i] = {
          best, level(i) - level(best),
          i == best ? 0 : std::hypot(runs[i].evidence->error, runs[best].evidence->error)};
    }
  }
  return factors;
}

void add_runs(Findings& findings, std::span<const FinishedRun> runs) {
  const std::vector<BayesFactor> factors = find_bayes_factors(runs);
  findings.summary.add_list("runs", runs.size(),
                            [&](std::size_t i) { return run_record(runs, i, factors[i]); });
  if (runs.size() < 2) return;
  std::size_t groups = 0;
  std::map<std::string, std::vector<std::string>> without;
  for (int i = 0; i < std::ssize(runs); ++i) {
    groups += factors[i].against == i ? 1 : 0;
    if (factors[i].against < 0) without[factors[i].why_none].push_back('"' + runs[i].name + '"');
  }
  findings.page.heading("Which model do the data prefer?");
  if (groups > 0) {
    findings.page.paragraph(
        "A Bayes factor says how much better one model predicted the data than another did. These "
        "are natural logs, against the best model, with their standard errors: at -3 the data are "
        "20 times less probable. They weigh each model with its priors.");
  }
  const std::vector<report::Page::Row> rows = run_rows(runs, factors, groups);
  findings.page.table(rows);
  findings.text += text_table(rows);
  for (int i = 0; i < std::ssize(runs); ++i) {
    if (factors[i].against == i) findings.announce(preference_sentence(runs, factors, i));
  }
  for (const auto& [why, names] : without) {
    findings.say(names.size() == runs.size()
                     ? fmt::format("No Bayes factors: {}.", why)
                     : fmt::format("No Bayes factor for {}: {}.", listed(names), why));
  }
  findings.text += '\n';
}

}  // namespace stemcrown
