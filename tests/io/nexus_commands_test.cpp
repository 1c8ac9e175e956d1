#include <boost/math/quadrature/gauss_kronrod.hpp>

#include "io/reader_support.hpp"
#include "stemcrown/io/nexus_assumptions.hpp"

namespace stemcrown::test {
namespace {

std::string with_block(const std::string& block, const std::string& commands) {
  return "#NEXUS\nbegin data; dimensions ntax=4 nchar=6; format datatype=dna;\n"
         "matrix\nA ACGTAC\nB ACGTAA\n'C c' ACGGAA\nD ATGGAA\n; end;\n"
         "begin sets; charset tail = 5-.; taxset ab = A b; end;\nbegin " +
         block + ";\n" + commands + "\nend;\n";
}

struct CommandCase {
  std::string block;
  std::string commands;
  std::string expected;
};

TEST(NexusCommands, LeaveOutAndWeightSites) {
  for (const auto& [block, commands, expected] : std::vector<CommandCase>{
           {"assumptions", "exset * x = 1 tail;", "011100"},
           {"assumptions", "exset *x = 1; exset* y = 2 - 3; exset z = 4;", "100111"},
           {"assumptions", "EXSET * x (VECTOR) = 0100 01;", "101110"},
           {"assumptions", "EXSET * UNTITLED = ; WTSET * UNTITLED = 1: 1-6;", "111111"},
           {"assumptions", "wtset * w = 2: 1 3, 0: tail; wtset v = 3: all;", "212100"},
           {"assumptions", "wtset * w (vector) = 1 2 3 1 1 1;", "123111"},
           {"characters", "eliminate 2-.\\2;", "101010"},
           {"mrbayes", "exclude 1-4; include 2;", "010011"},
           {"mrbayes", "exc all; inc tail;", "000011"},
           {"paup", "exclude 1; exclude 2 / only; hsearch;", "101111"},
           {"paup", "exset x = 3; assume exset = x; weights 2: 1;", "210111"},
           {"paup", "exclude 1; export file=x.nex;", "111111"},
           {"sets", "end; exclude 1;", "011111"},
       }) {
    const AlignmentFile file = parse_alignments(with_block(block, commands), "a");
    std::string weights;
    for (const double weight : file.blocks[0].weights)
      weights += std::to_string(std::lround(weight));
    EXPECT_EQ(weights, expected) << commands;
  }
}

TEST(NexusCommands, LeaveOutSequences) {
  EXPECT_THAT(named_rows(with_block("mrbayes", "delete ab 3; restore B;")),
              ElementsAre("B=ACGTAA", "D=ATGGAA"));
  EXPECT_THAT(parse_assumptions(with_block("paup", "delete C_c - .;"), "a").deleted,
              ElementsAre("C c", "D"));
}

TEST(NexusCommands, ThatCannotChooseSitesAreRefused) {
  for (const auto& [block, commands, expected] : std::vector<CommandCase>{
           {"paup", "exclude uninf;", "EXCLUDE cannot be applied"},
           {"mrbayes", "exclude all;", "leaves no site"},
           {"mrbayes", "delete E;", "\"E\" is neither a taxon"},
           {"assumptions", "wtset * w = 0.5: 1;", "whole numbers"},
           {"assumptions", "wtset w (vector) = 1 2 3 1 1 1;", "WTSET has no '*'"},
       }) {
    EXPECT_THAT(alignment_refusal(with_block(block, commands)), HasSubstr(expected));
  }
}

TEST(NexusCommands, CalibrationsHaveEachProgramsMeanAndSd) {
  struct Case {
    const char* block;
    const char* density;
    double lower, mean, sd;
  };
  const double spread = 5 * std::sqrt(std::expm1(0.25));
  for (const auto& [block, text, lower, mean, sd] : {
           Case{"assumptions", "offsetlognormal(10,5,0.5)", 10, 15, spread},
           Case{"assumptions", "lognormal(5, 0.5)", 0, 5, spread},
           Case{"assumptions", "offsetexponential(10,15)", 10, 25, 15},
           Case{"assumptions", "gamma(4,3)", 0, 12, 6},
           Case{"assumptions", "offsetgamma(10,4,3)", 10, 22, 6},
           Case{"assumptions", "normal(40,2)", 0, 40, 2},
           Case{"mrbayes", "offsetlognormal(10,15,2)", 10, 15, 2},
           Case{"mrbayes", "lognormal(15,2)", 0, 15, 2},
           Case{"mrbayes", "OffsetExp(10,15)", 10, 15, 5},
           Case{"mrbayes", "gamma(12,3)", 0, 12, 3},
           Case{"mrbayes", "offsetgamma(10,22,3)", 10, 22, 3},
           Case{"mrbayes", "truncatednormal(10,40,2)", 10, 40, 2},
       }) {
    SCOPED_TRACE(text);
    const auto found =
        parse_assumptions(with_block(block, std::string("calibrate AB = ") + text + ";"), "a");
    ASSERT_THAT(found.clades, SizeIs(1));
    EXPECT_THAT(found.clades[0].taxa, ElementsAre("A", "B"));
    const Calibration& own = found.clades[0].calibration;
    EXPECT_EQ(own.lower(), lower);
    const auto moment = [&](int k) {
      return boost::math::quadrature::gauss_kronrod<double, 61>::integrate(
          [&](double t) { return std::pow(t, k) * std::exp(own.density->log_pdf(t)); }, own.lower(),
          500.0, 12);
    };
    EXPECT_NEAR(moment(1), mean, 1e-4);
    EXPECT_NEAR(std::sqrt(moment(2) - mean * mean), sd, 1e-4);
  }
}

TEST(NexusCommands, ThatBearOnAgesAndCannotBeUsedAreNamed) {
  for (const auto& [block, commands, expected] : std::vector<CommandCase>{
           {"mrbayes", "calibrate ab = uniform(1,2) D = fixed(21);", "CALIBRATE of \"D\""},
           {"assumptions", "taxset d = D; calibrate d = uniform(1,2);", "gives tips ages"},
           {"calibration", "tipcalibration x = 1999: A;", "TIPCALIBRATION"},
           {"assumptions", "calibrate ab = weibull(1,2);", "weibull"},
           {"assumptions", "calibrate ab = gamma(1);", "gamma(shape, scale)"},
           {"assumptions", "calibrate cd = gamma(1,2);", "\"cd\" is neither"},
           {"mrbayes", "calibrate ab = offsetexponential(10,0.1);", "mean must lie above"},
           {"sets", "end; calibrate ab = gamma(1,2);", "ASSUMPTIONS block"},
           {"r8s", "mrca x A B; constrain taxon=x min_age=10;", "CONSTRAIN in this block"},
           {"r8s", "fixage taxon=x age=10;", "FIXAGE"},
           {"paup", "constraints x = ((A,D)); hsearch enforce=yes constraints=x;", "ENFORCE"},
       }) {
    EXPECT_THAT(parse_assumptions(with_block(block, commands), "a").obstacles,
                ElementsAre(HasSubstr(expected)));
  }
}

TEST(NexusCommands, CalibrateTheRootByItsName) {
  const auto found = parse_assumptions(with_block("mrbayes", "calibrate root = fixed(9);"), "a");
  ASSERT_THAT(found.clades, SizeIs(1));
  EXPECT_EQ(found.clades[0].kind, NexusAssumptions::Clade::Kind::kRoot);
}

TEST(NexusCommands, AreFoundAfterATreeWithAwkwardQuotes) {
  const auto found = parse_assumptions(
      "#NEXUS begin trees; tree t = (('a [1',O'Neill)'>1 ',\"c;[\"); end;\n"
      "begin sets; taxset x = 'a [1' 'O''Neill'; calibrate x = fixed(3); end;",
      "t");
  ASSERT_THAT(found.clades, SizeIs(1));
  EXPECT_THAT(found.clades[0].taxa, ElementsAre("a [1", "O'Neill"));
}

TEST(NexusCommands, ThatAreNotInForceChangeNothing) {
  for (const char* commands :
       {"[calibrate ab = fixed(3);]", "calibrate A = fixed(0);", "constraint x = A D; lset nst=6;",
        "calibrate ab = fixed(3); calibrate ab = unconstrained;", "prset clockratepr=fixed(1);"}) {
    EXPECT_FALSE(parse_assumptions(with_block("mrbayes", commands), "a").bear_on_ages())
        << commands;
  }
}

}  // namespace
}  // namespace stemcrown::test
