#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "stemcrown/priors/clock.hpp"

namespace stemcrown {

/// A clock with a rate on every branch, for each group of partitions.
///
/// The state holds log lengths, not rates, so a move on the ages leaves the likelihood alone.
/// Data fix only the sum of the root's two lengths. That sum and the log ratio of their rates are
/// held, so any move on the ages splits the sum anew. Neither choice has a Jacobian. A sampled
/// ancestor's slot has the length that its rate would give over Clock::duration().
class RelaxedClock : public Clock {
 public:
  /// A group's log density as a function of its mean rate and variance alone.
  struct Statistics {
    double count = 0;
    double centre = 0;                ///< The polynomials are in log(rate) - centre.
    std::array<double, 3> scatter{};  ///< Multiplied by -1 / (2 variance).
    std::array<double, 2> linear{};   ///< Added as it is.
    double drift = 0;                 ///< Multiplied by -variance.

    /// Up to a constant.
    double log_density(double rate, double variance) const;
  };

  int group_count() const { return static_cast<int>(groups_.size()); }
  int group_of(int partition) const { return group_count() == 1 ? 0 : group_of_[partition]; }
  const Parameter& variance() const { return variance_; }

  /// A partition's lengths are its group's times this.
  double relative_rate(const State& state, int partition) const {
    return has_factor(partition) ? factors_->get(state, factor_of_[partition]) : 1;
  }
  /// The parameter whose parts are in proportion to the partitions' rates.
  const Parameter& rates_by_partition() const { return factors_ == nullptr ? rate() : *factors_; }
  /// The log length of the branch above v, or of the whole branch at the root.
  double log_length(const State& state, int group, int v) const {
    return state.get(groups_[group].log_lengths, slot_of(v));
  }
  void set_log_length(State& state, int group, int v, double value) const {
    state.set(groups_[group].log_lengths, slot_of(v), value);
  }
  /// The log of the rate of the root's left branch over that of its right.
  Variable root_split(int group) const { return groups_[group].root_split; }

  /// One entry per node. The root's is unused.
  std::vector<double> log_rates(const State& state, int group) const;
  void set_log_rates(State& state, int group, std::span<const double> log_rates) const;
  double log_rate(const State& state, int group, int v) const;
  /// Sets only those of these branches, which include both of the root's or neither. After a change
  /// of topology they must include all that are or were the root's.
  void set_log_rates(State& state, int group, std::span<const double> log_rates,
                     std::span<const int> branches) const;
  void draw_rates(State& state, Rng& rng) const override;
  /// The caches must be current.
  Statistics statistics(const State& state, int group) const;
  /// The expected log rate of the branch above v, given the ages and the parameters.
  virtual double expected_log_rate(const State& state, int group, int v) const = 0;
  /// Roughly, the law of a branch's log rate: normal about `mean`, to which the log rate of the
  /// branch above is added if it `inherits`. It shapes proposals and never the posterior.
  struct RateStep {
    bool inherits;
    double mean;
    double variance;
  };
  virtual RateStep rate_step(const State& state, int group, int v) const {
    return {false, expected_log_rate(state, group, v), variance_.get(state, group)};
  }
  /// The variances of a group's log rates, if they are Brownian motion plus independent noise.
  struct Variances {
    double noise;
    double brownian;  ///< Per unit of time.
  };
  virtual std::optional<Variances> variances(const State& /*state*/, int /*group*/) const {
    return std::nullopt;
  }
  /// For such a clock, the Brownian log rate at each internal node, less the log of the mean rate.
  /// One that does not hold them draws them, given the branches' rates.
  virtual void get_node_rates(const State& /*state*/, int /*group*/, std::span<double> log_rates,
                              Rng& /*rng*/) const {
    std::ranges::fill(log_rates, 0);
  }
  virtual void set_node_rates(State& /*state*/, int /*group*/,
                              std::span<const double> /*log_rates*/) const {}
  /// The cost of one branch's terms in all groups, in the units of Move::work().
  virtual double work_per_branch() const = 0;

  double length(const State& state, int partition, int v) const override;
  std::vector<Variable> length_inputs(int partition) const override;
  void branch_rates(const State& state, std::vector<double>& rates) const override;
  void set_age_at_fixed_rates(State& state, int v, double age) const override;
  void hold_rates(State& state, std::span<const int> branches,
                  const std::function<void()>& set_ages) const override;
  double scale_rates(State& state, double log_factor) const override;

  double log_density(const State& state) const final;
  double refresh(State& state) final;
  std::optional<double> update(State& state) final;

 protected:
  /// What the density of one group depends on. The arrays have one entry per node.
  struct View {
    const double* log_rates;
    const double* durations;
    double log_mean;
    double variance;
    const State* state;  ///< For any further variables.
    int group;
  };

  RelaxedClock(Model& model, const ClockSpec& spec);

  /// The density is a sum of terms, each with the index of a node. This adds those that involve
  /// the branch above v to `terms`, through list().
  virtual void list_terms(int v) = 0;
  void list(int term) {
    if (std::exchange(term_stamps_[term], stamp_) != stamp_) terms_.push_back(term);
  }
  /// The sum of some terms, without the parts that depend on the variance or the durations alone.
  virtual double sum_terms(const View& view, std::span<const int> terms) const = 0;
  /// The part of those terms that depends on the durations alone, and so is the same in all groups.
  virtual double sum_duration_terms(const double* /*durations*/,
                                    std::span<const int> /*terms*/) const {
    return 0;
  }
  /// All but the constant: `count`, and `centre` at the view's mean, are already set.
  virtual void add_statistics(const View& view, Statistics& statistics) const = 0;
  virtual void draw_log_rates(const View& view, std::span<double> log_rates, Rng& rng) const = 0;
  /// The variance of a typical branch's log rate, given its neighbours'.
  virtual double local_variance(const State& state, int group) const {
    return variance_.get(state, group);
  }
  /// A further variable of the density, any change of which needs it anew.
  void reads_whole(Variable variable);
  /// The same for one that only this group's density depends on.
  void reads_whole(Variable variable, int group);
  /// Completes construction, once the virtual functions can be called.
  void start(Model& model);

 private:
  struct Group {
    Variable log_lengths;
    Variable root_split;
    Cache log_rates;
  };

  /// What a variable is to this clock.
  struct Input {
    enum Kind { kOther, kLogLengths, kRootSplit, kOfGroup, kParameter } kind = kOther;
    int group = 0;
  };

  struct Changed {
    int first_group;
    int last_group = -1;
    bool ages = false;
    bool whole_groups = false;
  };

  bool has_factor(int partition) const { return factors_ != nullptr && factor_of_[partition] >= 0; }
  int slot_of(int v) const { return v == root_right_ ? root_left_ : v; }
  bool at_root(int v) const { return v == root_left_ || v == root_right_; }
  /// The log of the root branches' whole length at a rate of 1 on the right one.
  double log_root_span(const State& state, int group) const;
  /// For v alone, whatever it is tied to.
  void stretch_branches(State& state, int v, double age) const;
  View view(const State& state, int group) const;
  double whole(const View& view) const;
  void list_branch(int v);
  std::optional<Changed> list_changes(const State& state);
  double refresh_group(State& state, int group) const;
  void cache_rates(State& state, int group, std::span<const int> branches) const;
  bool cache_durations(State& state, std::span<const int> branches) const;

  const Parameter& variance_;
  const Parameter* factors_ = nullptr;  // Of the partitions that share branch rates.
  std::vector<int> factor_of_;          // By partition: its part of those, or -1.
  std::vector<int> group_of_;
  std::vector<Group> groups_;
  std::vector<Input> inputs_by_id_;
  Cache durations_;
  Cache log_durations_;
  Cache log_means_;
  Cache wholes_;          // By group: its density, but for the terms in the durations alone.
  const int& root_left_;  // These two are in the tree, and follow its links.
  const int& root_right_;
  std::vector<int> all_branches_;
  std::vector<int> all_terms_;

  mutable std::vector<std::vector<double>> held_rates_;  // Scratch space of hold_rates().
  // Scratch space of update().
  std::vector<int> branches_;
  std::vector<int> terms_;
  std::vector<std::uint64_t> branch_stamps_;
  std::vector<std::uint64_t> term_stamps_;
  std::uint64_t stamp_ = 0;
};

}  // namespace stemcrown
