// The config that `init` writes for MCMCtree's control file.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "init/control_import.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

void refuse_what_is_lacking(const ControlImport& import, Problems& problems) {
  // MCMCtree takes a first number of 0, or else of `neutral`, for none.
  const auto refuse = [&](const char* key, double neutral, const char* problem) {
    problems.attempt([&] {
      const ControlSetting* setting = import.peek(key);
      const double value = setting == nullptr ? 0 : setting->numbers(1, "0")[0];
      if (value != 0 && value != neutral) setting->fail(problem);
    });
  };
  refuse("TipDate", 0, "dated tips are not imported; write a config with tip_ages");
  refuse("fossilerror", 0,
         "Stemcrown has no model in which some calibrations are wrong. Remove the line to use "
         "them all.");
  refuse("BayesFactorBeta", 1,
         "this samples a power posterior, one step towards a Bayes factor. Remove the line, and "
         "set mcmc.marginal_likelihood in the config, which takes all the steps in one run.");
}

void import_seed(ControlImport& import) {
  const ControlSetting* setting = import.peek("seed");
  if (setting == nullptr) return;
  const double seed = setting->numbers(1, "-1")[0];
  if (seed < 1) {
    import.set_aside({"seed"}, "replaced: each run picks a seed, and records it in summary.json");
    return;
  }
  import.take("seed");
  import.comment("It fixes the results, but the random numbers are not MCMCtree's.");
  constexpr double kLargest = 1e18;
  import.set("seed", static_cast<std::uint64_t>(std::min(seed, kLargest)));
}

void set_housekeeping_aside(ControlImport& import) {
  import.set_aside({"burnin", "sampfreq", "nsample", "finetune"},
                   "replaced: a run tunes itself, and stops when it has converged");
  import.set_aside({"outfile", "mcmcfile", "print", "noisy"},
                   "replaced: all results go to the folder that --out names");
  import.set_aside({"checkpoint", "ckpfile"},
                   "replaced: every run keeps a checkpoint, from which --resume goes on");
  import.set_rest_aside("no effect on this analysis");
  for (const ControlSetting& setting : import.file().overridden)
    import.note(
        fmt::format("{}: no effect, as a later line sets {} again", setting.text(), setting.key));
}

}  // namespace

NewConfig config_for_control_file(const SourceFile& control, const std::filesystem::path& out) {
  const ControlFile file = parse_control_file(control.text, control.path.string());
  ControlImport import(file, out);
  import.set("$schema", kSchemaFile);
  Problems problems;
  refuse_what_is_lacking(import, problems);
  problems.attempt([&] { import_ages(import); });
  problems.attempt([&] { import_data(import); });
  problems.attempt([&] { import_seed(import); });
  problems.raise();
  set_housekeeping_aside(import);
  return std::move(import).finish();
}

}  // namespace stemcrown
