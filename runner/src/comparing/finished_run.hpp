#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>

#include "stemcrown/core/tree.hpp"
#include "stemcrown/mcmc/diagnostics.hpp"
#include "stemcrown/mcmc/settings.hpp"

namespace stemcrown {

/// The most runs in one comparison.
inline constexpr std::size_t kMostComparedRuns = 50;

/// What a folder of `run` or `prior` holds, of any release.
struct FinishedRun {
  struct Node {
    std::string name;
    std::array<std::string, 2> taxa;
    Summary age;
    double ess;                         ///< Infinite for an exact prior.
    std::optional<double> probability;  ///< If the topology was sampled.
    bool is_arbitrary;
  };
  struct Evidence {
    double log_marginal_likelihood;
    double error;
  };

  /// Throws InputError, naming the file, unless the folder holds such results.
  static FinishedRun read(std::string name, const std::filesystem::path& folder);

  /// Not if it was stopped before its first sample.
  bool has_ages() const { return tree.has_value(); }
  bool is_complete() const { return converged && !stopped_early; }

  std::string name;
  std::filesystem::path folder;
  bool converged = false;
  bool has_data = false;
  std::optional<Tree> tree{};
  std::vector<std::string> tips{};  ///< As summary.tree spells them.
  std::vector<Node> nodes{};        ///< By internal node.
  Json config{};
  std::string time_unit{};
  std::optional<double> latest_date{};
  std::vector<std::string> warnings{};
  std::string data_digest{};
  std::optional<Evidence> evidence{};
  std::string why_no_evidence{};  ///< If that is known.
  /// Whether it is known to have ended before it did all that it was asked.
  bool stopped_early = false;
};

/// The Monte Carlo error of a median. It comes from the quantiles, since a prior may have no sd.
double median_error(const Summary& age, double ess);

}  // namespace stemcrown
