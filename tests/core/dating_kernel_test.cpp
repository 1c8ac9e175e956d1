#include "stemcrown/core/dating_kernel.hpp"

#include <gmock/gmock.h>

#include <boost/random/gamma_distribution.hpp>

#include "support/random_tree.hpp"

namespace stemcrown::test {
namespace {

// A caller's whole model. Its first clock is lognormal, with both parameters free. The second is
// white noise, whose variance falls with the duration. The third is lognormal, with a fixed mean.
struct Host {
  static constexpr int kClocks = 3;
  static constexpr double kNoiseTime = 3;

  Host(const DatingPrior& model, std::span<const int> links, Rng& rng)
      : prior(model), parents(links), ages(prior.draw(rng)) {
    for (int g = 0; g < kClocks; ++g) {
      BranchClock& clock = clocks[g];
      clock.mean_rate = g == 2 ? 0.5 : mean_prior->quantile(draw_uniform(rng));
      clock.variance = g == 1 ? 0.3 : variance_prior->quantile(draw_uniform(rng));
      if (g != 2) clock.mean_rate_prior = [&](double x) { return mean_prior->log_pdf(x); };
      if (g != 1) clock.variance_prior = [&](double x) { return variance_prior->log_pdf(x); };
      lengths[g].resize(ages.size());
      rates[g].resize(ages.size());
      clock.lengths = lengths[g];
      clock.rates = rates[g];
      for (std::size_t v = 0; v < ages.size(); ++v) {
        if (parents[v] < 0) continue;
        const double shape = 1 + duration(v) / kNoiseTime;
        rates[g][v] =
            clock.mean_rate *
            (g == 1 ? boost::random::gamma_distribution(shape, 1 / shape)(rng)
                    : std::exp(std::sqrt(clock.variance) * draw_normal(rng) - clock.variance / 2));
        lengths[g][v] = rates[g][v] * duration(v);
      }
    }
    clocks[1].log_density = [](int, double rate, double time) { return white_noise(rate, time); };
  }

  static double white_noise(double rate, double time) {
    const double shape = 1 + time / kNoiseTime;
    return shape * std::log(shape * rate) - std::log(rate) - shape * rate - std::lgamma(shape);
  }
  double duration(std::size_t v) const { return ages[parents[v]] - ages[v]; }

  double log_density() const {
    double sum = prior.log_density(ages);
    for (int g = 0; g < kClocks; ++g) {
      const BranchClock& clock = clocks[g];
      sum += mean_prior->log_pdf(clock.mean_rate) + variance_prior->log_pdf(clock.variance);
      const DensityPtr law = density::lognormal(std::log(clock.mean_rate) - clock.variance / 2,
                                                std::sqrt(clock.variance));
      for (std::size_t v = 0; v < ages.size(); ++v) {
        if (parents[v] < 0) continue;
        sum += g == 1 ? white_noise(rates[g][v] / clock.mean_rate, duration(v)) -
                            std::log(clock.mean_rate)
                      : law->log_pdf(rates[g][v]);
      }
    }
    return sum;
  }

  std::vector<double> statistics() const {
    std::vector<double> found;
    for (std::size_t v = 0; v < ages.size(); ++v) {
      if (ages[v] > 0) found.push_back(std::log(ages[v]));
      for (int g = 0; g < kClocks && parents[v] >= 0; ++g) found.push_back(std::log(rates[g][v]));
    }
    for (const BranchClock& clock : clocks)
      found.insert(found.end(), {std::log(clock.mean_rate), std::log(clock.variance)});
    return found;
  }

  DensityPtr mean_prior = density::lognormal(-1, 0.8);
  DensityPtr variance_prior = density::exponential(0.3);
  const DatingPrior& prior;
  std::span<const int> parents;
  std::vector<double> ages;
  std::array<std::vector<double>, kClocks> lengths, rates;
  std::array<BranchClock, kClocks> clocks;
};

// ((a,(b,c)),(d,(e,f))), with the root first.
constexpr std::array kSixTips{-1, 0, 0, 1, 2, 1, 3, 3, 2, 4, 4};

std::vector<DatingPrior> kernel_priors() {
  const auto process = std::make_shared<BirthDeath>(0.2, 0.1, 0.5);
  const Calibration soft{.node = 0, .density = density::lognormal(3, 0.3)};
  return {
      {kSixTips, {soft, {.node = 3, .min = 2, .max = 9}}, process},
      {kSixTips, {{.node = 1, .age = 8}}, process, 40},
      // A very short branch, between hard bounds that lie well inside any window.
      {kSixTips, {soft, {.node = 1, .min = 5, .max = 5.02}, {.node = 3, .min = 4.99}}, process}};
}

TEST(DatingKernel, ItsRatioCancelsTheHostsTermsAndTheLengthsStay) {
  Rng rng = make_rng(1);
  for (const DatingPrior& prior : kernel_priors()) {
    for (const bool unrooted : {false, true}) {
      Host host(prior, kSixTips, rng);
      const double before = host.log_density();
      const auto [ages, lengths] = std::pair(host.ages, host.lengths);
      const double log_hastings =
          DatingKernel(prior).propose(host.ages, host.clocks, rng, {3, 1, unrooted});
      EXPECT_NEAR(host.log_density() - before + log_hastings, 0, 1e-6);
      EXPECT_NE(host.ages, ages);
      for (int g = 0; g < Host::kClocks; ++g) {
        EXPECT_NEAR(host.lengths[g][1] + host.lengths[g][2], lengths[g][1] + lengths[g][2], 1e-11);
        EXPECT_EQ(host.lengths[g][1] != lengths[g][1], unrooted);
        for (int v = 3; v < 11; ++v)
          EXPECT_NEAR(host.rates[g][v] * host.duration(v), lengths[g][v], 1e-11);
      }
    }
  }
}

// The greatest z-score, over the statistics x and y, of the mean of x' - x, of x'^2 - x^2, and of
// x' y - x y' for neighbours. That last is 0 only for a reversible proposal.
double worst_imbalance(const DatingPrior& truth, const DatingKernel& kernel,
                       const KernelOptions& options, int replicates) {
  Rng rng = make_rng(2);
  std::vector<std::array<double, 2>> sums;
  for (int replicate = 0; replicate < replicates; ++replicate) {
    Host host(truth, kSixTips, rng);
    const std::vector<double> x = host.statistics();
    kernel.propose(host.ages, host.clocks, rng, options);
    const std::vector<double> y = host.statistics();
    sums.resize(4 * x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto crossed = [&](std::size_t j) { return y[i] * x[j] - x[i] * y[j]; };
      const std::array changes{y[i] - x[i], square(y[i]) - square(x[i]), crossed(0),
                               crossed(x.size() - 5)};
      for (std::size_t k = 0; k < changes.size(); ++k) {
        sums[4 * i + k][0] += changes[k];
        sums[4 * i + k][1] += square(changes[k]);
      }
    }
  }
  double worst = 0;
  for (const auto& [sum, squares] : sums)
    worst = std::fmax(worst, std::abs(sum) / std::sqrt(squares));
  return worst;
}

TEST(StatisticalDatingKernel, IsReversibleUnderTheExactDistribution) {
  for (const DatingPrior& prior : kernel_priors()) {
    EXPECT_LT(worst_imbalance(prior, DatingKernel(prior), {1, 1, true}, 8000), 4.5);
    EXPECT_LT(worst_imbalance(prior, DatingKernel(prior), {2, 0.3, false}, 2000), 4.5);
  }
}

TEST(StatisticalDatingKernel, AMissingJacobianIsCaught) {
  const DatingPrior prior = kernel_priors()[0];
  const DatingKernel wrong(prior, {{4, [](double age) { return -std::log(age); }}});
  EXPECT_GT(worst_imbalance(prior, wrong, {1, 1, true}, 8000), 4.5);
}

TEST(DatingKernel, KeepsTheOrderOfLargeTreesWithDatedTipsAndLengthsOfAnySize) {
  Rng rng = make_rng(3);
  for (const int tips : {2, 3, 40, 3000}) {
    const Tree tree = random_tree(tips, rng);
    std::vector<int> parents;
    std::vector<double> ages;
    std::vector<double> lengths;
    for (int v = 0; v <= tree.root(); ++v) {
      parents.push_back(tree.parent(v));
      ages.push_back(tree.is_tip(v) ? draw_uniform(rng) - 0.5 : v);
      lengths.push_back(std::exp(-40 * draw_uniform(rng)));
    }
    const std::vector<double> before = ages;
    const DatingKernel kernel(parents, std::make_shared<BirthDeath>(0.01, 0));
    BranchClock clock{.lengths = lengths, .variance = 1};
    clock.mean_rate_prior = clock.variance_prior = [](double x) { return -x; };
    EXPECT_TRUE(std::isfinite(kernel.propose(ages, {&clock, 1}, rng, {10, 1, true})));
    for (int v = 0; v < tree.root(); ++v) EXPECT_LT(ages[v], ages[parents[v]]);
    for (int v = 0; v < tips; ++v) EXPECT_EQ(ages[v], before[v]);
    EXPECT_NE(ages.back(), before.back());
  }
}

TEST(DatingKernel, RefusesBadInputAndLeavesAnImpossibleStateAlone) {
  Rng rng = make_rng(4);
  const DatingPrior prior = kernel_priors()[0];
  const DatingKernel kernel(prior);
  Host host(prior, kSixTips, rng);
  host.ages[3] = 1;
  const std::vector<double> before = host.ages;
  EXPECT_EQ(kernel.propose(host.ages, host.clocks, rng), -kInfinity);
  EXPECT_EQ(host.ages, before);
  EXPECT_THROW(kernel.propose(host.ages, {}, rng), InputError);
  EXPECT_THROW(kernel.propose(std::span(host.ages).first(3), host.clocks, rng), InputError);
  EXPECT_THROW(kernel.propose(host.ages, host.clocks, rng, {.reach = 0}), InputError);
  EXPECT_THROW(DatingKernel(prior, {{7, [](double) { return 0; }}}), InputError);
  host.lengths[2][5] = 0;
  EXPECT_THAT([&] { kernel.propose(host.ages, host.clocks, rng); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("above node 5")));
}

}  // namespace
}  // namespace stemcrown::test
