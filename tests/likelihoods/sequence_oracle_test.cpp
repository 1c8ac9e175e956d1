#include <gtest/gtest.h>

#include "likelihoods/beagle_peer.hpp"
#include "likelihoods/sequence_cases.hpp"
#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"
#include "support/random_tree.hpp"

namespace stemcrown::test {
namespace {

TEST(SequenceOracle, AgreesWithBeagle) {
  Rng rng = make_rng(1);
  for (const auto [states, categories, tips] :
       {std::array{4, 1, 3}, {4, 4, 30}, {4, 5, 30}, {4, 4, 1000}, {20, 1, 9}, {20, 4, 200}}) {
    const Tree tree = random_tree(tips, rng);
    const std::vector<double> lengths = random_lengths(tree, rng, 0.01, 2);
    SubstitutionParameters parameters = random_parameters(rng, states, categories);
    parameters.gamma_shape = 0.7;
    Alignment alignment = simulate_sequences(tree, lengths, parameters, 50, rng);
    roughen(alignment, rng);
    const auto patterns = patterns_of(tree, alignment);
    BeaglePeer beagle(*patterns, parameters,
                      {.sse = false, .scaling = BeagleOptions::Scaling::kFresh});
    const double expected = beagle.evaluate(lengths);
    EXPECT_NEAR(SequenceLikelihood(patterns, parameters).evaluate(lengths), expected,
                1e-11 * std::abs(expected));
  }
}

}  // namespace
}  // namespace stemcrown::test
