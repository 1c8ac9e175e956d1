#include "stemcrown/commands/commands.hpp"

#include <array>

namespace stemcrown {

std::span<const Command> all_commands() {
  static constexpr std::array kCommands{
      Command{"run", "Date the tree by MCMC. Without data, sample the prior.", run_command, true},
      Command{"prior", "Compute the exact prior of every node's age, with no MCMC.", prior_command},
      Command{"check", "Read every input, say what it holds, and list every problem.",
              check_command},
      Command{"likelihood", "Compute the log-likelihood of the data on the tree as given.",
              likelihood_command},
      Command{"shifts", "Test clades for a shift in diversification.", shifts_command, true},
      Command{"traits", "Fit models of trait evolution.", traits_command},
      Command{"simulate", "Simulate dated trees, calibrations and alignments.", simulate_command},
      Command{"experiment", "Simulate and analyse over a grid of settings.", experiment_command,
              true},
  };
  return kCommands;
}

}  // namespace stemcrown
