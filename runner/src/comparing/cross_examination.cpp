#include "comparing/cross_examination.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "comparing/reweighting.hpp"
#include "dating/posterior.hpp"
#include "dating/sampled_prior.hpp"

namespace stemcrown {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary, mean, sd, median, q025, q975, hpd_low, hpd_high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OthersView, age, root, ess, younger, older, log_surprise, note)

namespace {

using TestVerdict = CalibrationTest::Verdict;
// They lie in one list, so their order is fixed.
using TestSet = std::set<CalibrationTest*>;
using Views = std::map<const CalibrationTest*, OthersView>;

class Examiner {
 public:
  Examiner(Job& job, Json held, const Analysis& analysis, const FinishedRun& run,
           Schedule& schedule)
      : job_(job),
        held_(std::move(held)),
        analysis_(analysis),
        run_(run),
        schedule_(schedule),
        target_ess_(job.config.settings()["compare"]["target_ess"].number()),
        reruns_(job.checkpoint.state() != nullptr ? *job.checkpoint.state() : Json::object()) {
    if (held_.contains("mcmc")) held_["mcmc"].erase("marginal_likelihood");
  }

  void test_each(std::vector<CalibrationTest>& tests) {
    const LoggedSamples samples(analysis_, run_.folder);
    Reweighting reweighting(analysis_, samples, target_ess_, job_.request.threads);
    std::vector<CalibrationTest*> open;
    for (std::int64_t done = 0; CalibrationTest & test : tests) {
      job_.listener.count("calibrations weighed", done++, std::ssize(tests));
      test.posterior = summarise_pooled(samples.ages.at(test.calibration.node));
      if (!has_scale(test.calibration.edit)) {
        test.verdict = TestVerdict::kUntestable;
        test.note = "nothing else sets the scale of time, so every date rests on it";
        continue;
      }
      if (run_.converged && !schedule_.is_over())
        test.without = reweighting.without(test.calibration);
      test.is_reweighted = test.without.has_value();
      if (!test.is_reweighted) open.push_back(&test);
    }
    schedule_.begin_phase();
    for (std::size_t i = 0; i < open.size(); ++i) {
      CalibrationTest& test = *open[i];
      Problems refusal;
      const std::string title =
          fmt::format("rerun {} of {}: without {}", i + 1, open.size(), test.calibration.name);
      const auto run = [&] {
        for (const auto& entry : rerun({&test}, title, open.size() - i - 1))
          test.without = entry.second;
      };
      if (refusal.attempt(run)) continue;
      test.verdict = TestVerdict::kUntestable;
      test.note = "without it, " + refusal.found()[0];
    }
    for (CalibrationTest& test : tests) {
      if (!test.without) continue;
      test.note = test.without->note;
      test.verdict =
          test.without->p_value() < kConflictLevel ? TestVerdict::kConflicts : TestVerdict::kAgrees;
    }
  }

  void sift_conflicts(std::vector<CalibrationTest>& tests) {
    std::vector<CalibrationTest*> suspects;
    for (CalibrationTest& test : tests) {
      if (test.verdict == TestVerdict::kConflicts) suspects.push_back(&test);
    }
    if (suspects.size() < 2) return;
    std::ranges::stable_sort(suspects, {},
                             [](const auto* test) { return test->without->log_surprise; });
    const TestSet all(suspects.begin(), suspects.end());
    TestSet named;
    const std::optional<Views> together = retest(all, 0);
    if (together && together->empty()) {
      for (CalibrationTest* test : suspects) test->verdict = TestVerdict::kUnfinished;
      return;
    }
    for (CalibrationTest* test : suspects) {
      if (!together || together->at(test).p_value() >= kConflictLevel) continue;
      named.insert(test);
      note_retest(*test, all, *together);
    }
    // Without so many, the others may only be too vaguely dated. They are taken worst first.
    if (named.empty()) named.insert(suspects[0]);
    std::erase_if(suspects, [&](CalibrationTest* test) { return named.contains(test); });
    for (std::size_t to_follow = suspects.size(); CalibrationTest * test : suspects) {
      named.insert(test);
      const std::optional<Views> views = retest(named, --to_follow);
      note_retest(*test, named, views.value_or(Views()));
      if (!views) {
        test->note +=
            fmt::format("{}no other calibration can tell whether it or {} is at fault",
                        test->note.empty() ? "" : "; ", short_list(test->also_left_out, 3));
      } else if (!test->retest) {
        test->verdict = TestVerdict::kUnfinished;
      } else if (test->retest->p_value() >= kConflictLevel) {
        test->verdict = TestVerdict::kCleared;
        named.erase(test);
      }
    }
  }

 private:
  static CalibrationEdit edit_of(const TestSet& tests) {
    CalibrationEdit edit;
    for (const CalibrationTest* test : tests) {
      const auto& own = test->calibration.edit.left_out;
      edit.left_out.insert(own.begin(), own.end());
    }
    return edit;
  }

  static void note_retest(CalibrationTest& test, const TestSet& left_out, const Views& views) {
    if (views.contains(&test)) test.retest = views.at(&test);
    for (const CalibrationTest* other : left_out) {
      if (other != &test) test.also_left_out.push_back(other->calibration.name);
    }
  }

  // Nothing if the tree cannot be dated without them all.
  std::optional<Views> retest(const TestSet& tests, std::size_t to_follow) {
    std::vector<std::string> names;
    for (const CalibrationTest* test : tests) names.push_back(test->calibration.name);
    std::optional<Views> views;
    if (has_scale(edit_of(tests)))
      Problems().attempt(
          [&] { views = rerun(tests, "retest: without " + short_list(names, 3), to_follow); });
    return views;
  }

  // Otherwise only the default priors would date the tree, and they come from the calibrations.
  bool has_scale(const CalibrationEdit& edit) const {
    const CalibratedTree& written = analysis_.written();
    return written.origin() || written.has_fossils() ||
           (analysis_.has_data() && held_.value("clock", Json()).contains("rate")) ||
           std::ranges::any_of(calibrations_, [&](const Calibration& c) {
             // A fixed age is repeated on tied nodes under another name.
             const auto next = edit.left_out.lower_bound({c.place, ""});
             return c.has_finite_mass() && !c.structural &&
                    (next == edit.left_out.end() || next->first != c.place);
           });
  }

  // Leaves out all of them at once. Empty if it was stopped too soon.
  Views rerun(const TestSet& tests, const std::string& title, std::size_t to_follow) {
    std::string key = fmt::format("{}", target_ess_);
    for (const CalibrationTest* test : tests)
      key += fmt::format("\n{} {}", test->calibration.node, test->calibration.name);
    std::vector<OthersView> found = reruns_.value(key, std::vector<OthersView>());
    if (found.empty() && !schedule_.is_over()) {
      schedule_.begin(title, to_follow);
      found = run_without(tests);
      if (!found.empty() && found[0].converged) {
        reruns_[key] = found;
        job_.checkpoint.write(reruns_);
      }
    }
    Views views;
    for (auto test = tests.begin(); const OthersView& view : found) views[*test++] = view;
    return views;
  }

  std::vector<OthersView> run_without(const TestSet& tests) {
    std::optional<Config> config;
    std::optional<Analysis> analysis;
    const auto read = [&](const CalibrationEdit& edit) {
      config.emplace(job_.config, held_, job_.config.defaults().earlier);
      config->calibration_edit = edit;
      analysis.emplace(*config, Analysis::Scope::kPosterior);
    };
    std::string note;
    if (CalibrationEdit edit = edit_of(tests); !Problems().attempt([&] { read(edit); })) {
      // Some tree priors cannot have a flat origin.
      constexpr double kFarOff = 10;
      edit.root_max = kFarOff * run_.nodes.back().age.q975;
      read(edit);
      note = fmt::format("nothing else limits the root, so a maximum of {:.3g} took its place",
                         *edit.root_max);
    } else if (analysis->written().has_flat_origin() && !analysis_.written().has_flat_origin()) {
      note = "nothing else limits the root, so a flat prior on the origin took its place";
    }
    if (analysis->needs_fit()) analysis->fit(*config, job_.request.threads);
    std::vector<OthersView> views = sample(*analysis, tests);
    for (OthersView& view : views) view.note = note;
    return views;
  }

  std::vector<OthersView> sample(const Analysis& analysis, const TestSet& tests) {
    SamplerOptions options = analysis.sampler_options();
    options.target_ess = target_ess_;
    // Chance alone lifts R-hat by about 4 / ESS, and a lower limit would ask for a far larger ESS.
    options.max_rhat = std::clamp(1 + 5 / target_ess_, options.max_rhat, 1.05);
    options.threads = job_.request.threads;
    // A rerun that is cut short is lost, so each may use all the time that is left.
    options.max_seconds = schedule_.seconds_for(1);
    const Posterior posterior(analysis, options, {.monitor = &schedule_});
    const SamplerResult& result = posterior.result;
    using enum SamplerResult::Ending;
    if (result.ending == kCancelled || result.ending == kOutOfTime) return {};
    const int tips = analysis.tree().tip_count();
    const int root = posterior.kept_columns[analysis.tree().root() - tips];
    std::vector<OthersView> views;
    for (const CalibrationTest* test : tests) {
      const int own = posterior.kept_columns[node_in(analysis, test->calibration.node) - tips];
      views.push_back(test->calibration.view(
          pooled_samples(result.traces, own), pooled_samples(result.traces, root),
          std::min(result.mixing[own].ess_bulk, result.mixing[root].ess_bulk)));
      views.back().converged = result.converged;
    }
    return views;
  }

  // Stems are numbered as they are met.
  int node_in(const Analysis& other, int v) const {
    const int count = other.tree().node_count();
    if (v < count) return v;
    const auto& stems = other.topology()->stems;
    const int below = analysis_.topology()->stems[v - count].below;
    return count + static_cast<int>(std::ranges::find(stems, below, &FreeTopology::Stem::below) -
                                    stems.begin());
  }

  Job& job_;
  Json held_;
  const Analysis& analysis_;
  std::vector<Calibration> calibrations_ = all_calibrations(analysis_);
  const FinishedRun& run_;
  Schedule& schedule_;
  double target_ess_;
  Json reruns_;
};

}  // namespace

std::vector<CalibrationTest> cross_examine(std::vector<CalibrationCase> cases, Job& job,
                                           const Json& held, const Analysis& analysis,
                                           const FinishedRun& run, Schedule& schedule) {
  std::vector<CalibrationTest> tests;
  tests.reserve(cases.size());
  for (CalibrationCase& one : cases) tests.push_back({std::move(one)});
  Examiner examiner(job, held, analysis, run, schedule);
  examiner.test_each(tests);
  examiner.sift_conflicts(tests);
  std::ranges::stable_sort(tests, {}, [](const CalibrationTest& test) {
    return std::pair(test.verdict,
                     test.verdict <= TestVerdict::kCleared ? test.without->log_surprise : 0);
  });
  return tests;
}

}  // namespace stemcrown
