#include "dating/marginal_likelihood.hpp"

#include <fmt/format.h>

namespace stemcrown {
namespace {

const char* why_short(SamplerResult::Ending ending) {
  using enum SamplerResult::Ending;
  switch (ending) {
    case kOutOfTime:
      return "mcmc.max_seconds stopped it: go on with --resume";
    case kCancelled:
      return "It was interrupted: go on with --resume";
    default:
      return "The chains do not mix somewhere between the posterior and the prior. Check for "
             "calibrations that conflict with the data, and for very vague priors";
  }
}

SamplerResult::Ending teach_surrogate(PathsToPrior& paths, SamplerOptions& options, Job& job) {
  const auto start = std::chrono::steady_clock::now();
  SamplerOptions brief = options;
  brief.target_ess = 100;
  brief.max_rhat = 1.05;
  brief.seed = make_rng(options.seed, options.chains)();
  const SamplerResult run = run_sampler([&](Model& model) { paths.build_to_learn(model); }, brief,
                                        {.monitor = &job.listener});
  if (run.converged) paths.surrogate()->learn(run.traces);
  if (options.max_seconds) {
    *options.max_seconds -=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return run.ending;
}

LadderResult climb(PathsToPrior& paths, double target_error, SamplerOptions& options, Job& job) {
  Checkpoint checkpoint(job.request, job.folder, ResultFolder::kLadderCheckpoint);
  const Json* saved = checkpoint.state();
  Surrogate* surrogate = paths.surrogate();
  if (surrogate != nullptr && saved != nullptr) {
    surrogate->load(saved->at("surrogate"));
  } else if (surrogate != nullptr) {
    const SamplerResult::Ending ending = teach_surrogate(paths, options, job);
    if (ending != SamplerResult::Ending::kConverged) return {ending};
  }
  return climb_ladder(
      paths.paths(), target_error, options,
      {.cancelled = [&] { return job.listener.cancelled(); },
       .count = std::bind_front(&Listener::count, &job.listener),
       .saved = saved == nullptr ? nullptr : &saved->at("rungs"),
       .save_is_due = [&] { return checkpoint.is_due(); },
       .save =
           [&](Json rungs) {
             checkpoint.write({{"surrogate", surrogate == nullptr ? Json() : surrogate->save()},
                               {"rungs", std::move(rungs)}});
           }});
}

}  // namespace

MarginalOutcome estimate_marginal_likelihood(PathsToPrior& paths, double target_error,
                                             SamplerOptions options, Job& job) {
  job.listener.note(fmt::format("estimating the marginal likelihood, to a standard error of {:.3g}",
                                target_error));
  options.samples.reset();
  options.thinning.reset();
  const LadderResult result = climb(paths, target_error, options, job);
  const bool is_reached = result.ending == SamplerResult::Ending::kConverged;
  if (!is_reached) {
    job.listener.warn(fmt::format("the marginal likelihood {}. {}",
                                  result.estimate ? "is less precise than was asked" : "is unknown",
                                  why_short(result.ending)));
  }
  if (!result.estimate) return {false, ""};
  const auto [value, error] = *result.estimate;
  job.summary.add("log_marginal_likelihood", value);
  job.summary.add("log_marginal_likelihood_error", error);
  return {is_reached,
          fmt::format("The log marginal likelihood is {:.2f}, with a standard error of {:.2g} "
                      "(bridge sampling over {} power posteriors).",
                      value, error, result.rungs)};
}

}  // namespace stemcrown
