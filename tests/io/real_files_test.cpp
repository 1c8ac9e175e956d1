#include <numeric>
#include <sstream>

#include "io/reader_support.hpp"
#include "support/shared_data.hpp"

namespace stemcrown::test {
namespace {

class RealFiles : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(shared_data("formats"))) GTEST_SKIP() << "no public data";
  }

  static std::string text(const std::string& file) { return read_text(shared_data(file)); }
};

TEST_F(RealFiles, HaveTheCountsOfTheManifest) {
  std::istringstream manifest(text("formats/MANIFEST.tsv"));
  int checked = 0;
  for (std::string line; std::getline(manifest, line);) {
    std::string file, kind, trees, rows, sites;
    std::istringstream(line) >> file >> kind >> trees >> rows >> sites;
    if (kind == "kind" || kind.starts_with("table")) continue;
    SCOPED_TRACE(file);
    ++checked;
    if (trees == "NA") {
      const Alignment alignment = parse_alignments(text("formats/" + file), file).blocks.at(0);
      EXPECT_THAT(alignment.rows, SizeIs(std::stoi(rows)));
      EXPECT_THAT(alignment.rows, testing::Each(SizeIs(std::stoi(sites))));
      EXPECT_EQ(alignment.alphabet == Alphabet::kProtein, line.find("protein") != line.npos);
      continue;
    }
    const auto parsed = parse_trees(text("formats/" + file), file);
    EXPECT_THAT(parsed, SizeIs(std::stoi(trees)));
    int tips = 0;
    for (int v = 0; v < parsed[0].node_count(); ++v) tips += parsed[0].is_tip(v) ? 1 : 0;
    EXPECT_EQ(tips, std::stoi(rows));
    const std::string message = refusal([&] { root_tree(parsed[0]); });
    const auto says = [&](const char* words) { return message.find(words) != message.npos; };
    EXPECT_EQ(says("looks unrooted"), line.find("root degree 3") != line.npos);
    EXPECT_EQ(says("polytomy"), line.find("polytom") != line.npos);
    EXPECT_EQ(says("Rename one"), line.find("duplicate") != line.npos);
  }
  EXPECT_GE(checked, 20);
}

TEST_F(RealFiles, TreesHaveTheirTipsAndCalibrations) {
  const std::vector<std::tuple<std::string, int, int>> cases{
      {"apes/calibrated.tree", 7, 2},
      {"primates/10s.tree", 10, 8},
      {"primates/330s-calibrated.tree", 330, 8},
      {"primates/330s-hard-bounds.tree", 330, 8},
      {"mammals/calibrated.tree", 72, 32},
      {"mammals/published.tre", 72, 0},
      {"whales/slater-84.nwk", 84, 0},
      {"whales/steeman-87.nwk", 87, 0},
      {"large/mammals-4705.nwk", 4705, 0},
      {"large/fish-11638.nwk", 11638, 0},
  };
  for (const auto& [file, tips, calibrations] : cases) {
    const NamedTree named = rooted(text(file));
    EXPECT_EQ(named.tree.tip_count(), tips) << file;
    EXPECT_THAT(named.calibrations, SizeIs(calibrations)) << file;
  }
}

TEST_F(RealFiles, PamlFilesHaveTheirBlocks) {
  const auto shapes = [](const std::string& file) {
    std::vector<std::string> found;
    for (const Alignment& block : parse_alignments(text(file), file).blocks) {
      found.push_back(std::to_string(block.rows.size()) + "x" +
                      std::to_string(block.weights.size()));
    }
    return found;
  };
  EXPECT_THAT(shapes("apes/alignment.phy"), ElementsAre("7x3331", "7x3331", "7x3331"));
  EXPECT_THAT(shapes("primates/10s.phys"), ElementsAre("10x8011", "10x14507"));
  EXPECT_THAT(shapes("primates/330s.phys"), ElementsAre("330x2535"));

  // First and second codon positions, then third ones: two sites to one.
  const auto blocks = parse_alignments(text("primates/10s.phys"), "a").blocks;
  EXPECT_EQ(std::reduce(blocks[0].weights.begin(), blocks[0].weights.end()),
            2 * std::reduce(blocks[1].weights.begin(), blocks[1].weights.end()));
}

TEST_F(RealFiles, OneAlignmentIsTheSameInTwoFormats) {
  const AlignmentFile nexus =
      parse_alignments(text("formats/nexus_aln_beast_primate_mtDNA.nex"), "a");
  EXPECT_EQ(nexus.blocks[0].rows,
            parse_alignments(text("primates/mtdna12.phy"), "a").blocks[0].rows);
  EXPECT_EQ(find_sites(nexus, "1stpos 2ndpos 3rdpos"), find_sites(nexus, "coding"));
}

}  // namespace
}  // namespace stemcrown::test
