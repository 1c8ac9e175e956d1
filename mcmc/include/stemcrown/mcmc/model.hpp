#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "stemcrown/core/random.hpp"
#include "stemcrown/mcmc/factor.hpp"
#include "stemcrown/mcmc/move.hpp"
#include "stemcrown/mcmc/team.hpp"

namespace stemcrown {

/// A quantity that is logged, summarised, and watched for convergence.
struct Column {
  std::string name;
  std::function<double(const State&)> value;
  bool fixed = false;  ///< Not watched: it is constant by design, or others tell of its mixing.
  bool may_stand_still = false;  ///< Watched, but one value may well have nearly all its mass.
};

/// Numbers that are kept with each sample, to the precision of a float, but not logged. They are
/// for quantities that can be named only once there are samples, as the clades of a tree can.
struct Sketch {
  int size = 0;
  std::function<void(const State&, std::span<double>)> write{};
};

/// Variables that several factors share, such as a dated tree. It has no density of its own.
class Structure {
 public:
  virtual ~Structure() = default;
};

/// All that one chain samples and samples with, as components add it.
struct Model {
  struct ScheduledMove {
    std::unique_ptr<Move> move;
    double frequency;  ///< Runs per round.
    bool learned;      ///< Whether warm-up may change the frequency.
    /// If above 0, the work that it gets for each unit of that of a move which leads().
    double part = 0;
  };

  /// A variable that matters only through the columns, and only if its posterior variance is not
  /// small beside `variance`. The mix of moves spends little on it otherwise.
  struct AuxiliaryVariable {
    Variable variable;
    std::function<double(const State&)> variance;
  };

  explicit Model(const Rng& stream, int threads = 1)
      : rng(stream), team(std::make_unique<Team>(threads)) {}

  template <typename Kind, typename... Arguments>
  Kind& add_factor(Arguments&&... arguments) {
    auto factor = std::make_unique<Kind>(std::forward<Arguments>(arguments)...);
    Kind& added = *factor;
    factors.push_back(std::move(factor));
    return added;
  }

  template <typename Kind, typename... Arguments>
  const Kind& add_structure(Arguments&&... arguments) {
    structures.push_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...));
    return static_cast<const Kind&>(*structures.back());
  }

  /// The first of this kind, which must have been added.
  template <typename Kind>
  const Kind& structure() const {
    for (const auto& held : structures) {
      if (const auto* match = dynamic_cast<const Kind*>(held.get())) return *match;
    }
    throw std::logic_error("a component was added before a structure that it needs");
  }

  void add_move(std::unique_ptr<Move> move, double frequency = 1, bool learned = false) {
    moves.push_back({std::move(move), frequency, learned});
  }

  template <typename Kind>
  std::vector<Kind*> find_all() const {
    std::vector<Kind*> found;
    for (const auto& factor : factors) {
      if (auto* match = dynamic_cast<Kind*>(factor.get())) found.push_back(match);
    }
    return found;
  }

  /// The first factor of this kind, or null.
  template <typename Kind>
  Kind* find() const {
    const std::vector<Kind*> found = find_all<Kind>();
    return found.empty() ? nullptr : found.front();
  }

  /// The power to which a likelihood raises itself if it allows tempering. The first call adds it.
  Variable power() {
    if (!tempered_power) tempered_power = state.add_variable(1, 1, "power of the likelihood");
    return *tempered_power;
  }

  bool uses(const Factor& factor) const {
    return uses_likelihoods || factor.role() != Factor::Role::kLikelihood;
  }

  int count_readers(Variable variable) const {
    int count = 0;
    for (const auto& factor : factors) {
      if (!uses(*factor)) continue;
      for (const Variable& input : factor->inputs()) count += input.id == variable.id ? 1 : 0;
    }
    return count;
  }

  Rng rng;
  std::unique_ptr<Team> team;    ///< This chain's threads.
  bool uses_likelihoods = true;  ///< If not, the chain samples the prior.
  State state;
  std::vector<std::unique_ptr<const Structure>> structures;
  std::vector<std::unique_ptr<Factor>> factors;
  std::vector<ScheduledMove> moves;
  std::vector<Column> columns;
  Sketch sketch;
  /// Lists a key for each thing that the links now make, such as a clade. The mix of moves judges
  /// those that change the links by these.
  std::function<void(std::vector<std::uint64_t>&)> features;
  std::optional<Variable> tempered_power;
  std::vector<AuxiliaryVariable> auxiliaries;
};

}  // namespace stemcrown
