#include <algorithm>
#include <vector>

#include "io/output_test.hpp"
#include "stemcrown/io/output/newick.hpp"
#include "stemcrown/io/output/nexus_trees.hpp"
#include "support/random_tree.hpp"

namespace stemcrown {
namespace {

using Names = std::vector<std::string>;
using testing::EndsWith;
using testing::HasSubstr;

Tree three_tips() { return Tree(std::vector{2, 2, 4, 4, kNoNode}); }

TEST(NewickWriter, WritesExactLengthsAndQuotesNames) {
  EXPECT_EQ(
      to_newick(three_tips(), Names{"a", "b_1", "c"}, std::vector{1.5, 1e-9, 0.0, 1. / 3, 9.}),
      "((a:1.5,b_1:1e-09):0.3333333333333333,c:0);\n");
  EXPECT_EQ(to_newick(three_tips(), Names{"it's", "a (b):c,[d];", "12"}, {}),
            "(('it''s','a (b):c,[d];'),'12');\n");
  EXPECT_EQ(to_newick(Tree(std::vector{4, 3, 3, 4, kNoNode}), Names{"a", "b", "c"}, {}),
            "(a,(b,c));\n");
}

TEST_F(OutputTest, TreeLogIsCompleteAfterEveryAppend) {
  const TreeFormatter formatter(three_tips(), Names{"a", "b", "c"});
  TreeLog log(path_, formatter);
  std::string expected =
      "#NEXUS\n\nBegin taxa;\n\tDimensions ntax=3;\n\tTaxlabels\n\t\ta\n\t\tb\n\t\tc\n\t\t;\nEnd;\n"
      "Begin trees;\n\tTranslate\n\t\t1 a,\n\t\t2 b,\n\t\t3 c\n\t\t;\n";
  EXPECT_EQ(contents(), expected + "End;\n");

  std::string line;
  formatter.format_sample(line, 0, std::vector{0., 0., 0., 1. / 3, 2.}, {});
  log.append(line);
  expected += "tree STATE_0 = [&R] ((1:0.333333333333,2:0.333333333333):1.66666666667,3:2.0);\n";
  EXPECT_EQ(contents(), expected + "End;\n");

  line.clear();
  formatter.format_sample(line, 10, std::vector{0., 0., 0., 1e8, 3e8},
                          std::vector{1., 1e-9, 2. / 3, 0.5, 9.});
  log.append(line);
  expected +=
      "tree STATE_10 = [&R] ((1[&rate=1.0]:100000000.0,2[&rate=1e-09]:100000000.0)"
      "[&rate=0.5]:200000000.0,3[&rate=0.66666667]:300000000.0);\n";
  EXPECT_EQ(contents(), expected + "End;\n");
}

TEST(NexusWriter, AwkwardNamesStayDistinctWords) {
  const auto header = [](const Names& names) {
    return TreeFormatter(three_tips(), names).header();
  };
  EXPECT_THAT(header({"a b", "a_b", "a,b"}), HasSubstr("1 a_b_2,\n\t\t2 a_b,\n\t\t3 a_b_3\n"));
  EXPECT_THAT(header({"3", "1", "é(x):y"}), HasSubstr("1 '3',\n\t\t2 '1',\n\t\t3 'é(x):y'\n"));
  EXPECT_THAT(header({"end;", "unTRANSLATEd", "[it's]"}),
              HasSubstr("1 end_,\n\t\t2 unTRANS_LATEd,\n\t\t3 _it_s_\n"));
}

TEST(NexusWriter, SummaryTreeAnnotatesNodesAtTheirMeanAges) {
  std::vector<NodeSummary> nodes(5);
  nodes[3] = {1.5, 1.4, 1.1, 1.9, 0.01, "Homo, Pan: [\"end;\"]"};
  nodes[4] = {4, 3.5, 3, 6, std::nullopt, ""};
  const std::string text = summary_tree(three_tips(), Names{"a", "b", "c"}, nodes);
  EXPECT_THAT(text, HasSubstr(":1.5)[&height=1.5,height_median=1.4,height_95%_HPD={1.1,1.9},"
                              "rate=0.01,name=\"Homo_ Pan_ __end___\"]:2.5,3["));
  EXPECT_THAT(text,
              EndsWith(":4.0)[&height=4.0,height_median=3.5,height_95%_HPD={3.0,6.0}];\nEnd;\n"));
}

TEST(TreeWriters, WriteALadderOf100000Tips) {
  constexpr int kTips = 100'000;
  Rng rng = make_rng(1);
  const Tree tree = test::random_tree(kTips, rng, 1);
  Names names;
  for (int i = 0; i < kTips; ++i) names.push_back('t' + std::to_string(i));
  std::vector<double> ages(tree.node_count());
  std::iota(ages.begin() + kTips, ages.end(), 1);

  std::string sample;
  TreeFormatter(tree, names).format_sample(sample, 0, ages, ages);
  const std::vector<NodeSummary> nodes(tree.node_count());
  for (const std::string& text :
       {sample, to_newick(tree, names, ages), summary_tree(tree, names, nodes)}) {
    int depth = 0;
    int deepest = 0;
    for (const char c : text) {
      depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
      deepest = std::max(deepest, depth);
    }
    EXPECT_EQ(depth, 0);
    EXPECT_EQ(deepest, kTips - 1);
    EXPECT_EQ(std::ranges::count(text, ':'), tree.node_count() - 1);
  }
}

}  // namespace
}  // namespace stemcrown
