#pragma once

#include "stemcrown/priors/relaxed_clock.hpp"
#include "topology/split_library.hpp"

namespace stemcrown::moves {

/// The part of a clade that differs between two topologies, as it is in one of them. Its top node
/// and its *ends*, the largest clades that both have, keep their ages. Its lengths and inner ages
/// can be expressed as *scores*: how far each is from what the library expects, in standard
/// deviations. Equal scores suit the data about equally well in both topologies.
class CladePlan {
 public:
  struct Part {
    int node;
    int parent;                                  ///< Among the parts, as are the children.
    std::optional<SplitLibrary::Split> split{};  ///< None for an end.
    std::array<int, 2> children{};               ///< The first side, and then the other.
  };

  CladePlan(const RelaxedClock& clock, const SplitLibrary& library);

  /// How many numbers the library needs for each split, and those of the internal node v.
  static int number_count(int groups) { return kFirstLength + kBranches * groups; }
  void measure(const State& state, int v, int first_child, std::span<double> numbers) const;
  /// The usual variance of the numbers that stand for lengths.
  double pooled_variance() const;

  /// The top comes first, and parents before their children.
  std::vector<Part> parts;

  /// The scores are by node. Each returns the log Jacobian of the values in the scores. The state
  /// must have the plan's topology. The top's own branch takes part only `with_stem`.
  double read(const State& state, double variance, bool with_stem, std::span<double> scores);
  double write(State& state, double variance, bool with_stem, std::span<double> scores);
  int scores_per_node() const { return groups_ + 1; }
  /// Whether the library knows the length of the top's own branch.
  bool knows_stem() const;

 private:
  // A split's numbers: the log rates of its sides, and then for each group the cube roots of the
  // lengths of its sides and of its stem. At the root those are of the sides' sum, and the log of
  // their ratio.
  static constexpr int kFirstLength = 2;
  static constexpr int kStem = 2;
  static constexpr int kBranches = 3;
  static int length_number(int group, int branch) {
    return kFirstLength + kBranches * group + branch;
  }

  /// What the lengths say of a part's age, from below, and of its branch's duration.
  struct Guess {
    double duration;
    double looseness;  ///< The variance of its log.
    double floor;      ///< The oldest end below.
    double height;     ///< Above that.
    double variance;
  };

  double log_length(const State& state, int group, int v) const;
  double& own_length(int part, int group) { return log_lengths_[part * groups_ + group]; }
  template <bool kWrites>
  double match_lengths(double variance, bool with_stem, std::span<double> scores);
  void guess_ages(const State& state);
  std::array<double, 2> age_law(int part, double room) const;
  template <bool kWrites>
  double match_ages(const State& state, std::span<double> scores);

  const RelaxedClock& clock_;
  const TimeTree& dated_;
  const SplitLibrary& library_;
  int groups_;
  std::vector<double> log_lengths_;  // These three are by part.
  std::vector<double> ages_;
  std::vector<Guess> guesses_;
  std::vector<double> log_rates_;  // By node.
  std::vector<int> branches_;
};

}  // namespace stemcrown::moves
