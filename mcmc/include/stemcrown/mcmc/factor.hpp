#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stemcrown/mcmc/state.hpp"

namespace stemcrown {

/// One term of the log posterior. Only log_density() is required; the rest is for speed, and
/// `--verify` checks it against log_density().
class Factor {
 public:
  enum class Role { kPrior, kLikelihood };

  Factor(std::string name, Role role) : name_(std::move(name)), role_(role) {}
  Factor(const Factor&) = delete;
  Factor& operator=(const Factor&) = delete;
  virtual ~Factor() = default;

  const std::string& name() const { return name_; }
  Role role() const { return role_; }
  const std::vector<Variable>& inputs() const { return inputs_; }

  /// From the variables alone. Minus infinity where the density is zero. A likelihood is asked
  /// only about states that every prior allows.
  virtual double log_density(const State& state) const = 0;
  /// The same, also filling the factor's caches.
  virtual double refresh(State& state) { return log_density(state); }
  /// The change due to state.changes(), updating the caches; or nothing, to ask for refresh().
  virtual std::optional<double> update(State& /*state*/) { return std::nullopt; }
  /// Drops any numbers that are kept outside the state and that rounding may have made depend on
  /// the past. Otherwise a resumed run could differ from an unbroken one.
  virtual void forget() {}

 protected:
  /// The chain evaluates this factor whenever such a variable changes, and at no other time.
  void reads(Variable variable) { inputs_.push_back(variable); }

 private:
  std::string name_;
  Role role_;
  std::vector<Variable> inputs_;
};

}  // namespace stemcrown
