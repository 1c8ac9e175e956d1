#pragma once

#include <functional>

#include "stemcrown/core/dating_prior.hpp"

namespace stemcrown {

/// A log density of one number, up to a constant. Minus infinity rules a value out.
using LogDensity = std::function<double(double)>;

/// A term of your own on the age of an internal node, such as a calibration.
struct AgeFactor {
  int node;
  LogDensity log_density;
  /// Roughly the sd that it gives the log of the age. It only sizes steps, but 0 fixes the age.
  double spread = kInfinity;
};

/// One of your relaxed clocks. Arrays have an entry for each node, of the branch above it; that of
/// the root is not used.
struct BranchClock {
  /// Rate times duration, above 0. Only KernelOptions::unrooted changes any.
  std::span<double> lengths;
  /// Unless it is empty, receives the rates that give those lengths at the new ages.
  std::span<double> rates{};
  /// The rates are independent and lognormal, with this mean, and this variance of their logs.
  double mean_rate = 1;
  double variance = 0;
  /// Each of those two moves as well, if it has a prior here.
  LogDensity mean_rate_prior{};
  LogDensity variance_prior{};
  /// In place of the lognormal: the log density of a branch's rate over the mean rate. Any term
  /// that depends on the duration must be in it. `variance` then only sizes steps, and cannot move.
  std::function<double(int node, double relative_rate, double duration)> log_density{};
};

struct KernelOptions {
  /// Passes over the tree in one proposal. More are worth it if your likelihood is costly.
  int rounds = 1;
  /// Scales every step. Lower it if terms that the kernel does not know reject too much.
  double reach = 1;
  /// Whether your likelihood sees only the sum of the lengths of the root's two branches, as that
  /// of sequences does. They are then split anew.
  bool unrooted = false;
};

/// A proposal for another sampler that changes every age at once and keeps the branch lengths, so
/// that the likelihood stays as it is.
///
/// It learns nothing from earlier calls, so make a new one whenever your topology changes. It is
/// immutable and cheap to copy, and threads may share it. Nodes have the caller's numbers.
class DatingKernel {
 public:
  /// The ages have this prior, times any factors.
  explicit DatingKernel(const DatingPrior& prior, std::vector<AgeFactor> factors = {});
  /// They have the product of the process's density at each internal node, and the factors. The
  /// root needs no calibration.
  DatingKernel(std::span<const int> parents, std::shared_ptr<const Diversification> process,
               std::vector<AgeFactor> factors = {});

  int node_count() const;

  /// Changes the ages of the internal nodes, and the clocks, in place. It takes one number from
  /// the generator. Throws InputError on an argument that is out of range.
  ///
  /// Returns the log Hastings ratio, Jacobian included, for a state of ages, rates, mean rates and
  /// variances. It cancels the change in all the terms that the kernel knows. If those rule out
  /// the current state, it is minus infinity and nothing changes.
  double propose(std::span<double> ages, std::span<BranchClock> clocks,
                 const UniformSource& uniform, const KernelOptions& options = {}) const;
  template <BitGenerator Generator>
  double propose(std::span<double> ages, std::span<BranchClock> clocks, Generator& generator,
                 const KernelOptions& options = {}) const {
    return propose(ages, clocks, uniform_source(generator), options);
  }

  struct Terms;

 private:
  std::shared_ptr<const Terms> terms_;
};

}  // namespace stemcrown
