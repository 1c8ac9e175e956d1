#pragma once

#include "dating/analysis.hpp"

namespace stemcrown {

/// A cheap likelihood that is much like the true one where the posterior lies, and is well behaved
/// everywhere. Each branch of each partition, and each substitution parameter, has the term
/// events × log(x) - sites × x of a Poisson count. The tree is fixed, and has no fossils.
class Surrogate {
 public:
  /// One that is flat, until it has learned.
  explicit Surrogate(const Analysis& analysis);

  /// Makes a chain of the true posterior sketch what learn() needs.
  void watch(Model& model) const;
  void learn(const TraceTable& samples);
  Json save() const;
  void load(const Json& saved);

  /// Adds its partitions to a model that has the true ones, and returns the factor of the
  /// parameters, which it has raised to `power`.
  class ParameterTerms;
  const ParameterTerms& add_to(Model& model, double power) const;

 private:
  const Tree& tree_;
  std::vector<std::shared_ptr<ObservedLengths>> partitions_;
  std::vector<double> events_;  // These two are by parameter.
  std::vector<double> best_;
};

class Surrogate::ParameterTerms final : public Factor {
 public:
  ParameterTerms(const Surrogate& surrogate, std::span<const Variable> parameters, double power);

  double unraised(const State& state) const;
  double log_density(const State& state) const override { return power_ * unraised(state); }

 private:
  const Surrogate& surrogate_;
  double power_;
};

}  // namespace stemcrown
