// The fit of the approximation, under invariant sites, free rates and estimated frequencies.

#include <gtest/gtest.h>

#include <Eigen/Cholesky>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "hessian/cholesky.hpp"
#include "hessian/climb.hpp"
#include "hessian/length_hessian.hpp"
#include "likelihoods/sequence_cases.hpp"
#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/likelihoods/hessian/checked_approximation.hpp"
#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"
#include "stemcrown/priors/components.hpp"
#include "support/random_tree.hpp"

namespace stemcrown::test {
namespace {

SubstitutionSpec spec_of(const char* notation) {
  Registry registry;
  register_densities(registry);
  register_substitution_models(registry);
  Json model = notation;
  return Context(registry, ".").build<SubstitutionSpec>("model", {model, "test"});
}

struct SimulatedGene {
  SimulatedGene(const char* notation, int tips, int sites) : tree(random_tree(tips, rng)) {
    const SubstitutionSpec spec = spec_of(notation);
    truth = spec.base;
    for (const SubstitutionSpec::Slot& slot : spec.slots()) slot.set(truth, slot.spec.value);
    alignment = simulate_sequences(tree, random_lengths(tree, rng, 0.03, 0.3), truth, sites, rng);
  }

  Rng rng = make_rng(1);
  Tree tree;
  SubstitutionParameters truth;
  Alignment alignment;
};

TEST(SiteModelFit, HasTheValueOfThePlainLikelihoodAndTheDerivativesOfItsValue) {
  SimulatedGene gene("HKY{3}+F{0.3,0.2,0.1,0.4}+I{0.3}", 12, 80);
  roughen(gene.alignment, gene.rng);
  const auto patterns = patterns_of(gene.tree, gene.alignment);
  const BlockTree block(*patterns);
  for (const char* notation : {"F84+FO+I", "TIM2+FO+I+G3", "T92+FO+I+R3"}) {
    SCOPED_TRACE(notation);
    FitObjective objective(*patterns, block, spec_of(notation));
    Eigen::VectorXd point = objective.start();
    for (double& x : point) x += 0.3 * draw_uniform(gene.rng);
    const auto here = objective.derivatives(point, FitObjective::Order::kGradient);

    std::vector<double> lengths(gene.tree.node_count());
    for (int i = 0; i < block.branch_count(); ++i) lengths[block.nodes[i + 1]] = point[i];
    join_root_branches(gene.tree, lengths);
    EXPECT_NEAR(here.value,
                SequenceLikelihood(patterns, objective.parameters(point)).recompute(lengths), 1e-9);

    constexpr double kStep = 1e-5;
    const int branches = block.branch_count();
    const std::vector<double> hessian = length_hessian(
        *patterns, block, objective.parameters(point), std::span(point.data(), branches));
    for (int i = 0; i < objective.size(); ++i) {
      const Eigen::VectorXd step = kStep * Eigen::VectorXd::Unit(objective.size(), i);
      const auto above = objective.derivatives(point + step, FitObjective::Order::kGradient);
      const auto below = objective.derivatives(point - step, FitObjective::Order::kGradient);
      EXPECT_NEAR(here.gradient[i], (above.value - below.value) / (2 * kStep), 1e-3);
      for (int j = 0; i < branches && j < branches; ++j)
        EXPECT_NEAR(hessian[i * branches + j],
                    (above.gradient[j] - below.gradient[j]) / (2 * kStep), 1e-3);
    }
  }
}

// Twice the gain over the true values is chi-squared, here with at most 12 degrees of freedom, and
// exceeds 40 once in 14,000 times.
TEST(SiteModelFit, GainsOverTheTruthWhatChanceExplains) {
  for (const auto& [truth, estimated] :
       {std::pair("GTR{2,6,1,0.5,9}+F{0.3,0.2,0.1,0.4}+I{0.3}+G4{0.8}", "GTR+FO+I+G4"),
        {"TN{4,9}+F{0.3,0.2,0.1,0.4}+R3{0.5,0.1,0.3,1,0.2,3.25}", "TN+FO+R3"},
        {"TVMe{2,6,1,0.5}+I{0.4}+R2{0.7,0.5,0.3,3}", "TVMe+I+R2"},
        {"K80{4}+G4{2}", "K80+I+G4"},
        {"F84{2}+F{0.3,0.2,0.1,0.4}", "F84+FO+R2"}}) {
    SCOPED_TRACE(estimated);
    const SimulatedGene gene(truth, 10, 3000);
    const auto patterns = patterns_of(gene.tree, gene.alignment);
    const std::vector<std::string> names(gene.tree.tip_count(), "tip");
    const PartitionFit held = fit_partition(*patterns, spec_of(truth), names, "test");
    const PartitionFit free = fit_partition(*patterns, spec_of(estimated), names, "test");
    EXPECT_TRUE(held.converged && free.converged);
    EXPECT_FALSE(free.degenerate);
    EXPECT_GT(free.log_likelihood, held.log_likelihood);
    EXPECT_LT(free.log_likelihood, held.log_likelihood + 20);
  }
}

// With fewer sites than branches, many best lengths are 0, and the rates among sites are equal.
TEST(SiteModelFit, ReachesTheTopOfALargeTreeWithFewSites) {
  SimulatedGene gene("JC", 150, 1);
  gene.alignment = simulate_sequences(gene.tree, random_lengths(gene.tree, gene.rng, 1e-4, 0.03),
                                      gene.truth, 200, gene.rng);
  const auto patterns = patterns_of(gene.tree, gene.alignment);
  const std::vector<std::string> names(gene.tree.tip_count(), "tip");
  const PartitionFit fit = fit_partition(*patterns, spec_of("GTR+G4"), names, "test");
  EXPECT_TRUE(fit.converged);
  EXPECT_LT(fit.iterations, 150);
  const std::size_t size = fit.block.lengths.size();
  int zeros = 0;
  for (std::size_t i = 0; i < size; ++i) {
    if (fit.block.lengths[i] < 1e-7 && fit.block.gradient[i] < 0) {
      ++zeros;
    } else {
      EXPECT_LT(std::abs(fit.block.gradient[i]),
                0.02 * std::sqrt(-fit.block.hessian[i * (size + 1)]));
    }
  }
  EXPECT_GT(zeros, 20);
}

// From the usual start, the nearest peak has every site in a slower category and longer branches.
TEST(SiteModelFit, FindsTheRightScaleOfALargeShallowTree) {
  SimulatedGene gene("K80{4}+G4{0.7}", 800, 1);
  const std::vector<double> lengths = random_lengths(gene.tree, gene.rng, 0.004, 0.02);
  gene.alignment = simulate_sequences(gene.tree, lengths, gene.truth, 300, gene.rng);
  const auto patterns = patterns_of(gene.tree, gene.alignment);
  const BlockTree block(*patterns);
  FitObjective objective(*patterns, block, spec_of("K80+G4"));
  const Pulse pulse;
  Climb nearest(objective, objective.start(), pulse);
  ASSERT_TRUE(nearest.run(0.01));
  const std::vector<std::string> names(gene.tree.tip_count(), "tip");
  const PartitionFit fit = fit_partition(*patterns, spec_of("K80+G4"), names, "test");
  EXPECT_GT(fit.log_likelihood, objective.value(nearest.point()) + 10);
  const auto total = [](const std::vector<double>& all) {
    return std::reduce(all.begin(), all.end());
  };
  EXPECT_NEAR(total(fit.block.lengths) / total(lengths), 1, 0.1);
}

TEST(SiteModelFit, CanBeStoppedInEachStage) {
  const SimulatedGene gene("K80{4}", 10, 5000);
  const auto patterns = patterns_of(gene.tree, gene.alignment);
  const std::vector<std::string> names(gene.tree.tip_count(), "tip");
  std::set<std::string> stages;
  const auto fit = [&](const std::string& last) {
    const Pulse pulse([&](const Pulse::Count& count) {
      EXPECT_LE(count.done, count.all);
      stages.insert(count.what);
      if (count.what == last) throw std::range_error("stop");
    });
    const PartitionFit best = fit_partition(*patterns, spec_of("K80"), names, "test", pulse);
    return CheckedApproximation(patterns, spec_of("K80"), best, names, pulse).result().has_value();
  };
  EXPECT_TRUE(fit(""));
  EXPECT_EQ(stages.size(), 3);
  for (const std::string& stage : std::set(stages)) EXPECT_THROW(fit(stage), std::range_error);
}

TEST(Cholesky, AgreesWithEigenAcrossItsBands) {
  Rng rng = make_rng(1);
  for (const int size : {1, 47, 48, 101, 500}) {
    SCOPED_TRACE(size);
    const Eigen::MatrixXd draws =
        Eigen::MatrixXd::NullaryExpr(size, size + 30, [&] { return draw_normal(rng); });
    Eigen::MatrixXd matrix = draws * draws.transpose();
    const Eigen::MatrixXd inverse = matrix.llt().solve(Eigen::MatrixXd::Identity(size, size));
    const Cholesky factor(matrix);
    ASSERT_TRUE(factor.exists());
    EXPECT_TRUE(factor.inverse_diagonal().isApprox(inverse.diagonal(), 1e-10));
    EXPECT_TRUE(factor.solve(draws.leftCols(3)).isApprox(inverse * draws.leftCols(3), 1e-10));
    matrix(size - 1, size - 1) -= 1.01 / inverse(size - 1, size - 1);
    EXPECT_FALSE(Cholesky(matrix).exists());
  }
}

}  // namespace
}  // namespace stemcrown::test
