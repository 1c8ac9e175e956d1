#include "stemcrown/io/tree_reader.hpp"

#include "io/reader_support.hpp"

namespace stemcrown::test {
namespace {

TEST(Newick, KeepsWhatEachNodeSays) {
  const ParsedTree tree =
      parse_trees("[&R] ((A[&r=1]:1.5,é:[&r=2]2e-1)95:-3[x [y]],\n C:+.5)top;", "t").front();
  EXPECT_THAT(tree.parents, ElementsAre(kNoNode, 0, 1, 1, 0));
  EXPECT_THAT(tree.labels, ElementsAre("top", "95", "A", "é", "C"));
  EXPECT_THAT(tree.lengths, ElementsAre(std::nullopt, -3, 1.5, 0.2, 0.5));
  EXPECT_THAT(tree.comments, ElementsAre("", "x [y]", "&r=1", "&r=2", ""));
  EXPECT_EQ(tree.place(1), "t, line 1, column 33");
  EXPECT_EQ(tree.place(4), "t, line 2, column 2");
}

TEST(Newick, KeepsNamesAsWritten) {
  EXPECT_THAT(tip_names(rooted("(('Aus alpha',Aus_beta),'O''Neill''s frog (cf.)');")),
              ElementsAre("Aus alpha", "Aus_beta", "O'Neill's frog (cf.)"));
  EXPECT_THAT(tip_names(rooted("((O'Neill,\"a,b\"),(‘c d’,(HG2#1,'B(1,2)')));")),
              ElementsAre("O'Neill", "a,b", "c d", "HG2#1", "B(1,2)"));
}

TEST(Newick, ReadsUnquotedSpacesWithANote) {
  const NamedTree named = rooted("( Homo sapiens , Pan );");
  EXPECT_THAT(tip_names(named), ElementsAre("Homo sapiens", "Pan"));
  EXPECT_THAT(named.notes, ElementsAre(HasSubstr("Homo sapiens")));
}

TEST(Newick, WhatSurroundsATreeMakesNoDifference) {
  for (const char* text : {
           "((A,B),C)",
           "\n\n( (A ,\n\tB) ,\r\nC ) ;\n\n",
           "((A,\u00A0B),C);",
           " 3  1\n\n((A,B),C);\n((A,C),B);",
           "3 1 ((A,B),C);",
           "1\n((A,B),C);",
           "My tree (2024)\n\n# made by hand\n((A,B),C);",
           "tree one = [&R] ((A,B),C);",
           "((A,B),C);\n//end of file\n((A,C),B);",
           "((A,B),C);\nNotes, it's said:\n(see the paper)\n",
           "begin trees;\ntranslate 1 A, 2 B, 3 C;\ntree t = ((1,2),3);",
           "((A #1,B) $2,C);",
       }) {
    const ChosenTree chosen = parse_one_tree(text, "t");
    EXPECT_EQ(chosen.tree_count, 1) << text;
    EXPECT_THAT(labelled_clades(root_tree(chosen.tree)), ElementsAre("AB=", "ABC=")) << text;
  }
}

TEST(Newick, ChoosesOneOfSeveralTrees) {
  for (const char* text : {"(A,B);(C,D);\n[x](E,F);", "One:\n(A,B);\nTwo:\n(C,D);\nt = (E,F);"}) {
    EXPECT_THAT(parse_trees(text, "t"), SizeIs(3));
    const ChosenTree chosen = parse_one_tree(text, "t", 1);
    EXPECT_EQ(chosen.tree_count, 3);
    EXPECT_THAT(chosen.tree.labels, ElementsAre("", "C", "D"));
    EXPECT_THAT(refusal([&] { parse_one_tree(text, "t", 3); }), HasSubstr("no tree 4"));
  }
}

TEST(Newick, PointsToEachFault) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "line 1, column 1: found no tree"},
      {"((A,B),\nC;", "line 2, column 2: the tree ends with a '(' still open"},
      {"(A,B),C);", "column 6: the tree is already closed"},
      {"A,B),C);", "column 1: a tree must start with '('"},
      {"(A(B,C));", "column 3: unexpected '('"},
      {"((1,2)90(3,4));", "column 9: unexpected '('"},
      {"(A\nB,C);", "line 2, column 1: unexpected \"B\""},
      {"(A:1 B:1,C);", "column 6: unexpected \"B\""},
      {"(A:1:2,B);", "column 5: a second length"},
      {"(A:nan,B);", "column 4: expected a branch length"},
      {"(A:1e999,B);", "column 4: expected a branch length"},
      {"(A:1.2.3,B);", "column 4: expected a branch length"},
      {"(A:0,5,B:1,25);", "column 4: this length seems to have a decimal comma"},
      {"('A,B);", "column 2: this quote is not closed"},
      {"(A[x,B);", "column 3: this comment is never closed"},
      {"(A,B)(C,D);", "column 6: expected the ';'"},
      {"(Caf\xE9,B);", "column 2: the name \"Caf\\xE9\" is not valid UTF-8"},
      {"(" + std::string(kMaxNameBytes + 1, 'x') + ",B);", "longer than the limit"},
      {"4 1\n((A,B),C);", "line 1, column 1: the header gives 4 tips, but tree 1 has 3"},
      {"(A,B); '>1'", "a calibration after the end of the tree"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(tree_refusal(text), HasSubstr(message));
}

TEST(Newick, ReadsAndRerootsALadderOf100000Tips) {
  constexpr int kTips = 100'000;
  std::string text = std::string(kTips - 1, '(') + "t0:1";
  for (int i = 1; i < kTips; ++i) text += ",t" + std::to_string(i) + ":1):1";
  const NamedTree named = rooted(text, {.outgroup = {"t0"}});
  EXPECT_EQ(named.tree.tip_count(), kTips);
  const auto [left, right] = named.tree.children(named.tree.root());
  EXPECT_THAT((std::set{named.names[left], named.names[right]}), ElementsAre("", "t0"));
}

TEST(Newick, RefusesMoreTipsThanTheLimit) {
  EXPECT_THAT(tree_refusal("(" + std::string(kMaxTips, ',') + ");"), HasSubstr("limit"));
}

TEST(NexusTrees, TranslatesTipsOnly) {
  const auto trees = parse_trees(R"(#nexus [a; comment]
      Begin notes; text 'it; spans
        lines'; End;
      Begin trees;
        Translate 1 Aus_a, 2 'Bus b', 3 C,;
        tree STATE_0 [&lnP=-1.5] = [&R] ((1[&rate=0.1]:1,2:1)3[&h={1,2}]:1,3:2):0.0;
        TREE * 'second tree'=(3,(2,1));)",
                                 "t");
  ASSERT_THAT(trees, SizeIs(2));
  EXPECT_THAT(trees[0].labels, ElementsAre("", "3", "Aus_a", "Bus b", "C"));
  EXPECT_EQ(trees[0].comments[1], "&h={1,2}");
  EXPECT_THAT(trees[1].labels, ElementsAre("", "C", "", "Bus b", "Aus_a"));
}

TEST(NexusTrees, NumbersStandForTaxaUnlessTheyAreNames) {
  const std::string start = "#NEXUS begin taxa; taxlabels A 3 B; end; begin trees; tree t = ";
  EXPECT_THAT(tip_names(rooted(start + "((1,3),B); end;")), ElementsAre("A", "3", "B"));
  EXPECT_THAT(tree_refusal(start + "((1,3),4); end;"), HasSubstr("no taxon has the number 4"));
}

TEST(NexusTrees, ReadsTheOutputOfMcmctree) {
  const NamedTree named = rooted(
      "#NEXUS\nBEGIN TREES;\n\n\tUTREE 1 = ((A: 0.5, B: 0.5) [&95%HPD={0.4, 0.6}]: 0.25, C: 0.75) "
      "[&95%HPD={0.7, 0.9}];\n\nEND;\n");
  EXPECT_EQ(named.lengths[3], 0.25);
  EXPECT_THAT(named.calibrations, IsEmpty());
  EXPECT_THAT(named.notes, IsEmpty());
}

TEST(NexusTrees, WarnsThatTheRootOfAnUnrootedTreeMayBeArbitrary) {
  EXPECT_THAT(rooted("#NEXUS begin trees; tree t = [&U] (A,(B,C));").obstacles,
              ElementsAre(HasSubstr("marked unrooted")));
}

TEST(NexusTrees, RefusesFaultyTranslations) {
  const std::string start = "#NEXUS begin trees; translate ";
  EXPECT_THAT(tree_refusal(start + "1 A, 1 B;"), HasSubstr("translated twice"));
  EXPECT_THAT(tree_refusal(start + "1 Aus a, 2 B;"), HasSubstr("needs quotes"));
  EXPECT_THAT(tree_refusal(start + "1 A, 2 B; end;"), HasSubstr("found no tree"));
}

}  // namespace
}  // namespace stemcrown::test
