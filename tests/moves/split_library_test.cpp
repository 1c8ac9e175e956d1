#include "topology/split_library.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace stemcrown::test {
namespace {

using moves::SplitLibrary;

constexpr double kUnseen = std::numeric_limits<double>::quiet_NaN();

TEST(CladeKeys, DependOnTheTipsAlone) {
  const std::vector parents{5, 5, 6, 7, 7, 6, 8, 8, kNoNode};  // (((a,b)5,c)6,(d,e)7)
  Tree tree(parents);
  tree.relink(parents);
  std::vector<moves::CladeKey> before;
  moves::find_clade_keys(tree, before);
  tree.relink(std::vector{7, 6, 6, 5, 5, 8, 7, 8, kNoNode});  // ((a,(b,c)6)7,(d,e)5)
  std::vector<moves::CladeKey> after;
  moves::find_clade_keys(tree, after);
  EXPECT_EQ(after[7], before[6]);
  EXPECT_EQ(after[5], before[7]);
  EXPECT_EQ(std::ranges::count(before, after[6]), 0);
}

TEST(SplitLibrary, PoolsTheMomentsOfAllChains) {
  std::vector<double> own_memory;
  std::vector<double> other_memory;
  SplitLibrary own(own_memory, 2, 2, 10);
  SplitLibrary other(other_memory, 2, 2, 10);
  own.note(9, 4, std::array{1.0, kUnseen});
  own.note(9, 4, std::array{2.0, 5.0});
  other.note(9, 4, std::array{6.0, 7.0});
  other.note(9, 3, std::array{6.0, 7.0});
  EXPECT_EQ(own.size(), 0);
  own.pool(std::array{own.notes(), other.notes()});

  // The split that was seen once is left out.
  const SplitLibrary::Shelf shelf = own.find(9);
  ASSERT_EQ(shelf.end - shelf.begin, 1);
  const SplitLibrary::Split split = own[shelf.begin];
  EXPECT_EQ(split.first(), 4);
  EXPECT_EQ(split.count(0), 3);
  EXPECT_DOUBLE_EQ(split.mean(0), 3);
  EXPECT_DOUBLE_EQ(split.scatter(0), 14);
  EXPECT_EQ(split.count(1), 2);
  EXPECT_DOUBLE_EQ(split.mean(1), 6);
  EXPECT_EQ(own.find(8).weight, 0);
  EXPECT_TRUE(own.notes().empty());
}

TEST(SplitLibrary, KeepsTheCommonestSplitsInBoundedMemory) {
  std::vector<double> memory;
  SplitLibrary library(memory, 0, 1, 10);
  std::size_t most = 0;
  for (moves::CladeKey rare = 100; rare < 5000; ++rare) {
    library.note(rare, 1, std::array{0.0});
    library.note(7, 2, std::array{0.0});
    most = std::max(most, memory.size());
  }
  EXPECT_LT(most, 200);
  library.pool(std::array{library.notes()});
  ASSERT_EQ(library.size(), 1);
  EXPECT_EQ(library[library.find(7).begin].count(0), 4900);
}

}  // namespace
}  // namespace stemcrown::test
