#include "stemcrown/likelihoods/sequence/site_patterns.hpp"

#include <gmock/gmock.h>

#include "likelihoods/sequence_cases.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown::test {
namespace {

Tree cherry_and_tip() { return Tree(std::vector{2, 2, 4, 4, kNoNode}); }

TEST(SitePatterns, MergesEqualColumnsAndDropsEmptyOnes) {
  const Tree tree = cherry_and_tip();
  Alignment alignment = dna({"AAC-NAT", "AAG--AT", "-NT--CT"});
  alignment.weights = {2, 3, 1, 1, 1, 1, 0};
  EXPECT_THAT(patterns_of(tree, alignment)->weights(), testing::ElementsAre(1, 1, 5));
}

TEST(SitePatterns, MapsRowsToTipsAndKnowsWhichHaveData) {
  const Tree tree = cherry_and_tip();
  const SitePatterns patterns(tree, dna({"--", "GG", "AC"}), std::vector{-1, 0, 2});
  EXPECT_FALSE(patterns.has_data(0));
  EXPECT_FALSE(patterns.has_data(1));
  EXPECT_TRUE(patterns.has_data(2));
  EXPECT_THAT(patterns.empirical_frequencies(), testing::ElementsAre(0.5, 0.5, 0, 0));
}

TEST(SitePatterns, EachAmbiguityCodeAllowsItsStates) {
  const Tree tree = cherry_and_tip();
  const std::string letters = "ACMGRSVTWYHKDBN";  // In the order of the sets as binary numbers.
  for (std::uint32_t set = 1; set <= 15; ++set) {
    const auto patterns = patterns_of(tree, dna({letters.substr(set - 1, 1), "A", "A"}));
    EXPECT_EQ(patterns->state_sets()[patterns->codes(0)[0]], set);
  }
}

TEST(SitePatterns, FrequenciesShareAmbiguousLettersInProportion) {
  // Three As to one G, so the four Rs count as three more As and one more G.
  const Tree tree = cherry_and_tip();
  const auto patterns = patterns_of(tree, dna({"AAAG", "RRRR", "CT-N"}));
  EXPECT_THAT(patterns->empirical_frequencies(),
              testing::Pointwise(testing::DoubleNear(1e-14), {0.6, 0.1, 0.2, 0.1}));
  EXPECT_THAT(patterns_of(tree, dna({"-", "-", "-"}))->empirical_frequencies(),
              testing::Each(0.25));
}

TEST(SitePatterns, ANodeKeepsOneRowPerSubpatternAndSkipsItsGaps) {
  const Tree tree = cherry_and_tip();
  const auto patterns = patterns_of(tree, dna({"AAAC--", "AAAC--", "ACGTAC"}));
  EXPECT_EQ(patterns->repeats().node(3).left.size(), 3);
  EXPECT_EQ(patterns->repeats().node(3).rows.size(), 4);
}

TEST(SitePatterns, RefusesALetterOutsideTheAlphabet) {
  const Tree tree = cherry_and_tip();
  EXPECT_THAT(
      [&] {
        patterns_of(tree, dna({"AA", "AA", "AE"}));
      },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("sequence 3, site 2: 'E'")));
}

}  // namespace
}  // namespace stemcrown::test
