// A whole sampler of someone else's, with Stemcrown's prior and proposal and a likelihood of its
// own: the substitutions counted on each branch are Poisson, at a known rate.

#include <cmath>
#include <cstdio>
#include <random>
#include <stemcrown/core/dating_prior.hpp>

namespace {

// ((A,B),(C,D)), numbered as we please: the root is 0, AB is 1 and CD is 2.
constexpr std::array kParents{-1, 0, 0, 1, 1, 2, 2};
constexpr std::array kCounts{0, 31, 12, 9, 13, 27, 30};
constexpr int kInternalNodes = 3;
constexpr double kRate = 1;

double log_likelihood(const std::vector<double>& ages) {
  double sum = 0;
  for (std::size_t v = 1; v < ages.size(); ++v) {
    const double expected = kRate * (ages[kParents[v]] - ages[v]);
    sum += kCounts[v] * std::log(expected) - expected;
  }
  return sum;
}

void sample() {
  using namespace stemcrown;
  const DatingPrior prior(
      kParents,
      {{.node = 0, .density = density::lognormal(3.7, 0.2)}, {.node = 1, .min = 8, .max = 20}},
      std::make_shared<BirthDeath>(/*birth=*/0.05, /*death=*/0.02));
  std::mt19937_64 generator(1);
  std::vector<double> ages = prior.draw(generator);  // Always a valid start.
  double current = log_likelihood(ages);

  constexpr int kWarmUp = 1000;
  constexpr int kSteps = 300'000;
  std::array<double, kInternalNodes> sums{};
  for (int step = -kWarmUp; step < kSteps; ++step) {
    std::vector<double> proposed = ages;
    const int node = std::uniform_int_distribution(0, kInternalNodes - 1)(generator);
    const double log_hastings = prior.propose(node, proposed, generator);
    // These three terms cancel. They are spelt out, as a general sampler would have them.
    const double log_prior_ratio =
        prior.log_density(proposed) - prior.log_density(ages) + log_hastings;
    const double fit = log_likelihood(proposed);
    if (std::log(std::uniform_real_distribution()(generator)) < fit - current + log_prior_ratio) {
      ages = proposed;
      current = fit;
    }
    for (int v = 0; v < kInternalNodes && step >= 0; ++v) sums[v] += ages[v];
  }

  const std::vector<AgeDistribution> marginals = prior.marginals();
  std::puts("node prior_mean posterior_mean");
  for (int v = 0; v < kInternalNodes; ++v)
    std::printf("%d %.3f %.3f\n", v, marginals[v].mean(), sums[v] / kSteps);
}

}  // namespace

int main() {
  try {
    sample();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
