#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>
#include <map>

#include "launch.hpp"
#include "stemcrown/commands/commands.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/core/parallel.hpp"
#include "stemcrown/core/version.hpp"
#include "terminal.hpp"

namespace stemcrown {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kBadInput = 2, kStoppedEarly = 3 };

struct Arguments {
  Request request;
  bool quiet = false;
  std::filesystem::path source;
  std::vector<std::filesystem::path> data;
};

// For `stemcrown COMMAND --help`. They run from the top of a checkout.
std::string example_of(const std::string& command) {
  static const std::map<std::string, std::string> kExamples{
      {"run", "  stemcrown run configs/minimal.json --out results/minimal --seed 1"},
      {"prior", "  stemcrown prior configs/prior.json"},
      {"compare",
       "  Try each clock, and test each calibration against the rest:\n"
       "  stemcrown compare configs/compare.json --out results/choices\n"
       "  Set finished runs side by side:\n"
       "  stemcrown compare results/choices/runs/strict results/choices/runs/lognormal"},
      {"check", "  stemcrown check configs/partitions.json"},
      {"likelihood", "  stemcrown likelihood configs/likelihood.json"},
      {"shifts", "  stemcrown shifts configs/shifts.json"},
      {"traits", "  stemcrown traits configs/traits.json"},
      {"simulate", "  stemcrown simulate configs/simulate.json --out results/simulated"},
      {"experiment", "  stemcrown experiment configs/experiments/coverage.json"},
      {"init",
       "  stemcrown init examples/data/tree.nwk examples/data/gene1.fasta --out analysis.json"},
      {"components", "  stemcrown components | less"},
      {"schema", "  stemcrown schema > stemcrown.schema.json"}};
  return "Example:\n" + kExamples.at(command);
}

int run_with_config(const Command& command, Request request, Terminal& terminal) {
  if (std::error_code absent; request.runs.size() == 1 && !is_directory(request.runs[0], absent))
    request.config = std::exchange(request.runs, {})[0];
  if (request.out.empty() && !request.runs.empty()) request.out = "results/comparison";
  if (request.out.empty()) {
    request.out = "results/" + request.config.stem().string() + "-" + command.name;
    // One checks again after each correction.
    request.overwrite |= command.run == check_command;
  }
  if (request.cluster->size() > 1 && !command.uses_cluster) {
    throw InputError(std::string(command.name) + " runs in one process; start it without mpirun");
  }
  const Outcome outcome = command.run(request, builtin_registry(), terminal);
  for (const std::string& problem : outcome.problems) terminal.error(problem);
  terminal.note("results are in " + request.out.string());
  if (request.cluster->is_first()) std::cout << outcome.table << std::flush;
  return !outcome.problems.empty() ? kBadInput : outcome.stopped_early ? kStoppedEarly : kDone;
}

int dispatch(const std::string& name, const Arguments& arguments, Terminal& terminal) {
  const Request& request = arguments.request;
  const auto command = std::ranges::find(all_commands(), name, &Command::name);
  if (command != all_commands().end()) return run_with_config(*command, request, terminal);
  if (name == "init") {
    init_config(arguments.source, arguments.data,
                request.out.empty() ? "stemcrown.json" : request.out, builtin_registry(), terminal);
    return kDone;
  }
  const Registry registry =
      request.config.empty() ? builtin_registry() : with_plugins(request, builtin_registry());
  std::cout << (name == "schema" ? config_schema(registry) : describe_components(registry));
  return kDone;
}

int execute(const std::string& name, Arguments arguments) {
  using enum Terminal::Volume;
  const auto cluster = arguments.request.cluster = join_cluster();
  Terminal terminal(!cluster->is_first() ? kErrors : arguments.quiet ? kWarnings : kAll);
  int status = kFailed;
  try {
    return dispatch(name, arguments, terminal);
  } catch (const InputError& error) {
    for (const std::string& problem : error.problems()) terminal.error(problem);
    status = kBadInput;
  } catch (const std::bad_alloc&) {
    terminal.error("out of memory; try fewer chains or threads");
  } catch (const std::exception& error) {
    terminal.error(error.what());
  }
  cluster->abandon(status);
  return status;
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
  app.set_version_flag("--version", STEMCROWN_VERSION);
  app.require_subcommand(1);
  app.failure_message(usage_error);
  app.footer(
      "Exit status: 0 done, 2 bad input, 3 stopped before converging, 1 anything else.\n"
      "configs/ has examples, and docs/configuration.md lists every key.");
  Arguments arguments;
  Request& request = arguments.request;
  request.threads = usable_cores();
  for (const Command& command : all_commands()) {
    CLI::App& sub = *app.add_subcommand(command.name, command.description);
    const bool compares = command.run == compare_command;
    if (compares) {
      sub.add_option("inputs", request.runs, "One config, or the folders of two or more runs")
          ->required();
    } else {
      sub.add_option("config", request.config, "The analysis, as a JSON file")->required();
    }
    sub.add_option("--out", request.out,
                   std::string("The folder for results (default: results/CONFIG-COMMAND") +
                       (compares ? ", or for folders results/comparison)" : ")"));
    sub.add_option("--seed", request.seed, "Fixes every result (default: the config's, or random)")
        ->transform(CLI::Validator(check_seed, ""));
    sub.add_option("--threads", request.threads, "The most threads to use (default: all cores)")
        ->check(CLI::Range(1, 4096).description(""));
    CLI::Option* overwrite =
        sub.add_flag("--overwrite", request.overwrite, "Replace earlier results in the folder");
    sub.add_flag("--resume", request.resume, "Go on from the folder's checkpoint, if it has one")
        ->excludes(overwrite);
    sub.add_flag("--quiet", arguments.quiet, "Show only warnings and errors");
    if (command.run == run_command) {
      sub.add_flag("--verify", request.verify, "Recompute every cache after every step (slow)");
    }
  }
  CLI::App& init = *app.add_subcommand(
      "init",
      "Write a commented config for alignments, a tree and its data, or MCMCtree's control file.");
  init.add_option("file", arguments.source,
                  "A Newick or NEXUS tree, an alignment if the tree is unknown, or a control file")
      ->required();
  init.add_option("data", arguments.data,
                  "Alignments or folders of genes; with a tree, also Hessians");
  init.add_option("--out", request.out, "The config to write (default: stemcrown.json)");
  for (CLI::App* sub :
       {app.add_subcommand("components",
                           "List every density, prior, model and move, with its keys."),
        app.add_subcommand("schema", "Print a JSON Schema of configs, for editors.")}) {
    sub->add_option("config", request.config, "A config whose plugins are to be included");
  }
  for (CLI::App* sub : app.get_subcommands({})) sub->footer(example_of(sub->get_name()));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  return execute(app.get_subcommands()[0]->get_name(), std::move(arguments));
}

}  // namespace
}  // namespace stemcrown

int main(int argc, char** argv) {
  try {
    return stemcrown::run_program(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return dynamic_cast<const stemcrown::InputError*>(&error) != nullptr ? stemcrown::kBadInput
                                                                         : stemcrown::kFailed;
  }
}
