#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "likelihoods/beagle_peer.hpp"
#include "likelihoods/sequence_cases.hpp"
#include "likelihoods/sequence_files.hpp"
#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"
#include "support/random_tree.hpp"
#include "support/shared_data.hpp"

// BEAGLE leaks a few bytes of its own. The leak sanitizer looks for a function of this name.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:libhmsbeagle"; }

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

TEST(SequenceOracle, AgreesWithTheReferenceAnswersOnTwelvePrimates) {
  const std::filesystem::path cases = shared_data("../reference/cases");
  if (!exists(cases)) GTEST_SKIP() << "no reference answers";
  const NamedTree named = read_tree(shared_data("primates/mtdna12.nwk"));
  const auto patterns = read_patterns(named, shared_data("primates/mtdna12.phy"));
  std::vector<double> lengths = named.lengths;
  join_root_branches(named.tree, lengths);
  const SubstitutionParameters gtr{{4, 20, 2.5, 1.5, 25, 1}, {0.32, 0.3, 0.11, 0.27}, 4, 0.4};
  const SubstitutionParameters jc{std::vector(6, 1.0), std::vector(4, 1.0)};
  for (const auto& [name, parameters] : {std::pair("gtr-g4", gtr),
                                         {"hky-g4", hky(10, 4, 0.4)},
                                         {"hky", hky(10, 1, 1)},
                                         {"jc69", jc}}) {
    const auto answer = nlohmann::json::parse(
        read_text(cases / ("likelihood-" + std::string(name) + ".expected.json")));
    SequenceLikelihood likelihood(patterns, parameters);
    const double expected = answer.at("log_likelihood");
    EXPECT_NEAR(likelihood.evaluate(lengths), expected, 1e-7) << name;
    EXPECT_NEAR(likelihood.recompute(lengths), expected, 1e-7) << name;
  }
}

}  // namespace
}  // namespace stemcrown::test
