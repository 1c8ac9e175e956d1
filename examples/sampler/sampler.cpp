// A whole sampler of someone else's, which takes its start and its moves of the ages from
// Stemcrown. It simulates a tree with a count of substitutions on each branch, dates that under a
// lognormal clock, and prints a log of the ages.
//
//   sampler_example [TIPS [SWEEPS [kernel | nodes]]]
//
// With "nodes" it does without the kernel, and moves one age at a time.

#include <cmath>
#include <cstdio>
#include <random>
#include <stemcrown/core/dating_kernel.hpp>
#include <string>

namespace {

using namespace stemcrown;

constexpr double kSites = 3000;
constexpr double kVariance = 0.1;  // Of the log rates.
constexpr double kTrueRate = 0.002;

double log_prior_of_mean(double mean) { return -mean / 0.01; }

// A random tree whose root is 0, and whose other nodes come after their parents.
std::vector<int> random_parents(int tips, Rng& rng) {
  std::vector<int> parents{-1};
  for (std::vector<int> leaves{0}; std::ssize(leaves) < tips;) {
    int& leaf = leaves[draw_index(rng, static_cast<int>(leaves.size()))];
    const int first = static_cast<int>(parents.size());
    parents.insert(parents.end(), 2, leaf);
    leaf = first;
    leaves.push_back(first + 1);
  }
  return parents;
}

class Sampler {
 public:
  explicit Sampler(int tips)
      : parents_(random_parents(tips, rng_)),
        process_(std::make_shared<BirthDeath>(/*birth=*/std::log(tips) / 100, /*death=*/0)),
        prior_(parents_, {{.node = 0, .min = 80, .max = 120}}, process_),
        kernel_(prior_),
        ages_(prior_.draw(rng_)),
        rates_(ages_.size()),
        counts_(ages_.size()) {
    std::vector<double> depths(ages_.size());
    for (int v = 2 * tips - 2; v > 0; --v) {
      rates_[v] = kTrueRate * std::exp(std::sqrt(kVariance) * draw_normal(rng_) - kVariance / 2);
      counts_[v] = std::poisson_distribution(kSites * rates_[v] * duration(v))(rng_);
      const int parent = parents_[v];
      depths[parent] += (depths[v] + counts_[v]) / 2;
      if (v % 2 == 0) continue;  // Sisters have neighbouring numbers.
      nodes_.push_back({parent, {v, v + 1}, depths[parent]});
      if (parent > 0) nodes_.back().branches.push_back(parent);
    }
  }

  // The kernel keeps the lengths, so these moves are needed beside it: each rate, and each age at
  // fixed rates.
  void move_lengths() {
    for (int v = 1; v < std::ssize(ages_); ++v)
      scale(rates_[v], 1 / std::sqrt(counts_[v] + 1 / kVariance), [&] { return branch_term(v); });
    for (const auto& [v, branches, depth] : nodes_) {
      scale(ages_[v], std::pow(1 + depth, -0.75), [this, node = v, &around = branches] {
        double sum = node_term(node);
        for (const int w : around) sum += branch_term(w);
        return sum;
      });
    }
  }

  void move_with_kernel() {
    std::vector<double> lengths(ages_.size());
    for (int v = 1; v < std::ssize(ages_); ++v) lengths[v] = rates_[v] * duration(v);
    const auto before = std::tuple(ages_, rates_, mean_);
    const double old_density = log_posterior();
    BranchClock clock{.lengths = lengths,
                      .rates = rates_,
                      .mean_rate = mean_,
                      .variance = kVariance,
                      .mean_rate_prior = log_prior_of_mean};
    const double log_hastings = kernel_.propose(ages_, {&clock, 1}, rng_);
    mean_ = clock.mean_rate;
    // Here the ratio cancels the whole change, but a general sampler would make the test.
    if (!accepts(log_posterior() - old_density + log_hastings))
      std::tie(ages_, rates_, mean_) = before;
  }

  // Each node moves with the rates of its three branches, so that their lengths stay.
  void move_nodes() {
    for (const auto& [v, branches, depth] : nodes_) {
      std::array<double, 3> lengths{};
      double shortest = kInfinity;
      for (int i = 0; const int w : branches) {
        lengths[i] = rates_[w] * duration(w);
        shortest = std::min(shortest, lengths[i++] / mean_);
      }
      const auto move_to = [&, node = v, &around = branches](double age) {
        ages_[node] = age;
        double sum = node_term(node);
        for (int i = 0; const int w : around) {
          rates_[w] = lengths[i++] / duration(w);
          sum += clock_term(w) - std::log(duration(w));
        }
        return sum;
      };
      const double age = ages_[v];
      const double old_density = move_to(age);
      const double step = 2 * std::sqrt(kVariance) * shortest * draw_normal(rng_);
      if (!accepts(move_to(age + step) - old_density)) move_to(age);
    }
    scale(mean_, std::sqrt(kVariance / static_cast<double>(ages_.size())), [&] {
      double sum = log_prior_of_mean(mean_);
      for (int v = 1; v < std::ssize(ages_); ++v) sum += clock_term(v);
      return sum;
    });
  }

  void print(bool header) const {
    header ? std::printf("mean_rate") : std::printf("%.6g", mean_);
    for (const Node& node : nodes_)
      header ? std::printf("\tage%d", node.index) : std::printf("\t%.6g", ages_[node.index]);
    std::puts("");
  }

 private:
  struct Node {
    int index;
    std::vector<int> branches;  // Those that meet there.
    double depth;               // In substitutions, down to its tips.
  };

  double duration(int v) const { return ages_[parents_[v]] - ages_[v]; }
  double clock_term(int v) const {
    const double log_rate = std::log(rates_[v] / mean_);
    return -square(log_rate + kVariance / 2) / (2 * kVariance) - std::log(rates_[v]);
  }
  double branch_term(int v) const {
    const double expected = kSites * rates_[v] * duration(v);
    return clock_term(v) + counts_[v] * std::log(expected) - expected;
  }
  double node_term(int v) const {
    if (v > 0) return ages_[v] > 0 ? process_->log_density(ages_[v]) : -kInfinity;
    const double others = static_cast<double>(ages_.size() - 3) / 2;
    return ages_[0] > 80 && ages_[0] < 120 ? -others * process_->log_cumulative(ages_[0])
                                           : -kInfinity;
  }
  double log_posterior() const {
    double sum = prior_.log_density(ages_) + log_prior_of_mean(mean_);
    for (int v = 1; v < std::ssize(ages_); ++v) sum += branch_term(v);
    return sum;
  }

  // Ages that are out of order give a ratio that is not a number, and so are rejected.
  bool accepts(double log_ratio) { return -log_ratio < draw_exponential(rng_); }
  template <typename Density>
  void scale(double& value, double sd, const Density& density) {
    const double before = value;
    const double old_density = density();
    const double jump = 2.4 * sd * draw_normal(rng_);
    value *= std::exp(jump);
    if (!accepts(density() - old_density + jump)) value = before;
  }

  Rng rng_ = make_rng(1);
  std::vector<int> parents_;
  std::shared_ptr<const BirthDeath> process_;
  DatingPrior prior_;
  DatingKernel kernel_;
  std::vector<double> ages_, rates_, counts_;
  std::vector<Node> nodes_;
  double mean_ = kTrueRate;
};

}  // namespace

int main(int count, char** words) {
  try {
    Sampler sampler(count > 1 ? std::stoi(words[1]) : 5);
    const int sweeps = count > 2 ? std::stoi(words[2]) : 10;
    const bool uses_kernel = count < 4 || std::string(words[3]) != "nodes";
    sampler.print(/*header=*/true);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      sampler.move_lengths();
      uses_kernel ? sampler.move_with_kernel() : sampler.move_nodes();
      if (sweep % (1 + sweeps / 2000) == 0) sampler.print(/*header=*/false);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
