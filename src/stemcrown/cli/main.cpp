#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>
#include <thread>

#include "stemcrown/analysis/commands.hpp"
#include "stemcrown/cli/terminal.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kBadInput = 2, kStoppedEarly = 3 };

struct Command {
  const char* name;
  const char* description;
  Outcome (*run)(const Request&, const Registry&, Listener&);
};

constexpr std::array kCommands{
    Command{"run", "Date the tree by MCMC. Without data, sample the prior.", run_command},
    Command{"prior", "Compute the exact prior of every node's age, with no MCMC.", prior_command},
    Command{"likelihood", "Compute the log-likelihood of the data on the tree as given.",
            likelihood_command},
};

int execute(const Command& command, Request request, bool quiet) {
  if (request.out.empty()) {
    request.out = "results/" + request.config.stem().string() + "-" + command.name;
  }
  Terminal terminal(quiet);
  try {
    const Outcome outcome = command.run(request, builtin_registry(), terminal);
    terminal.note("results are in " + request.out.string());
    std::cout << outcome.table;
    return outcome.stopped_early ? kStoppedEarly : kDone;
  } catch (const InputError& error) {
    for (const std::string& problem : error.problems()) terminal.error(problem);
    return kBadInput;
  } catch (const std::bad_alloc&) {
    terminal.error("out of memory; try fewer chains or threads");
  } catch (const std::exception& error) {
    terminal.error(error.what());
  }
  return kFailed;
}

// CLI11 would wrap a negative seed round, cap a huge one, and read 010 as octal.
std::string check_seed(std::string& text) {
  std::uint64_t seed = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, seed);
  if (error != std::errc() || stop != end)
    return text + " is not a whole number from 0 to 2^64 - 1";
  text = std::to_string(seed);
  return {};
}

std::string usage_error(const CLI::App* app, const CLI::Error& error) {
  if (!app->get_subcommands().empty()) {
    return "error: " + std::string(error.what()) + "; see stemcrown " +
           app->get_subcommands()[0]->get_name() + " --help\n";
  }
  return "error: start with a command, as in: stemcrown run CONFIG.json\n\n" + app->help();
}

int run_program(int argc, char** argv) {
  CLI::App app("Stemcrown dates evolutionary trees under an exact calibrated birth-death prior.",
               "stemcrown");
  app.set_version_flag("--version", version());
  app.require_subcommand(1);
  app.failure_message(usage_error);
  app.footer(
      "Exit status: 0 done, 2 bad input, 3 stopped before converging, 1 anything else.\n"
      "configs/ has examples, and docs/configuration.md lists every key.");
  Request request;
  request.threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  bool quiet = false;
  for (const Command& command : kCommands) {
    CLI::App& sub = *app.add_subcommand(command.name, command.description);
    sub.add_option("config", request.config, "The analysis, as a JSON file")->required();
    sub.add_option("--out", request.out,
                   "The folder for results (default: results/CONFIG-COMMAND)");
    sub.add_option("--seed", request.seed, "Fixes every result (default: the config's, or random)")
        ->transform(CLI::Validator(check_seed, ""));
    sub.add_option("--threads", request.threads, "The most threads to use (default: all cores)")
        ->check(CLI::Range(1, 4096).description(""));
    sub.add_flag("--overwrite", request.overwrite, "Replace earlier results in the folder");
    sub.add_flag("--quiet", quiet, "Show only warnings and errors");
    if (command.run == run_command) {
      sub.add_flag("--verify", request.verify, "Recompute every cache after every step (slow)");
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  const auto* chosen =
      std::find_if(kCommands.begin(), kCommands.end(),
                   [&](const Command& command) { return app.got_subcommand(command.name); });
  return execute(*chosen, std::move(request), quiet);
}

}  // namespace
}  // namespace stemcrown

int main(int argc, char** argv) {
  try {
    return stemcrown::run_program(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return stemcrown::kFailed;
  }
}
