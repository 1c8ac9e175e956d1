#pragma once

#include "dating/surrogate.hpp"
#include "stemcrown/mcmc/ladder.hpp"

namespace stemcrown {

/// The paths of densities that lead from an analysis's posterior to its prior. Along them the
/// prior's own constant cancels, so it need not be known.
///
/// With a fixed tree, one path trades the data for their Surrogate, and a second flattens that.
/// The data's likelihood is then asked for only near its peak, where it is needed the least often
/// and where a Hessian is right. Otherwise one path flattens the likelihood itself.
class PathsToPrior {
 public:
  /// Throws InputError if a factor cannot be flattened.
  explicit PathsToPrior(const Analysis& analysis);

  /// Null if there is no use for one. It must have learned before a path is taken.
  Surrogate* surrogate() { return surrogate_ ? &*surrogate_ : nullptr; }
  /// A chain of the posterior, for it to learn from.
  void build_to_learn(Model& model) const;
  std::vector<Path> paths() const;

 private:
  /// Of the partitions, of their surrogate, and of any other likelihoods.
  struct Weights {
    double data;
    double surrogate;
    double others;
  };

  bool has_only_lengths() const;
  /// Returns the sum of those log-likelihoods, each times its weight in `measured`.
  std::function<double(const State&)> build(Model& model, Weights powers, Weights measured) const;

  const Analysis& analysis_;
  std::vector<PartitionInput> partitions_;
  std::optional<Surrogate> surrogate_;
};

}  // namespace stemcrown
