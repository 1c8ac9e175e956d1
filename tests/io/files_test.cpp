#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <system_error>
#include <vector>

#include "io/output_test.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/io/output/fasta.hpp"
#include "stemcrown/io/output/output_file.hpp"
#include "stemcrown/io/output/resumable_file.hpp"
#include "stemcrown/io/output/trace_log.hpp"

namespace stemcrown {
namespace {

/// Runs `write` as if the disk were full once a file has 16 bytes; returns the error's message.
template <typename Write>
std::string error_on_full_disk(const Write& write) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{16, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string message;
  try {
    write();
  } catch (const std::system_error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  return message;
}

TEST_F(OutputTest, AFailedAppendNamesTheFileAndLeavesItWhole) {
  OutputFile opened(path_, "End;\n");
  opened.append("one\n");
  OutputFile file(std::move(opened));
  EXPECT_THAT(error_on_full_disk([&] { file.append("a line that does not fit\n"); }),
              testing::HasSubstr(path_.string()));
  EXPECT_EQ(contents(), "one\nEnd;\n");
  file.append("two\n");
  file.close();
  EXPECT_EQ(contents(), "one\ntwo\nEnd;\n");
  EXPECT_THROW(file.append("three\n"), std::system_error);
}

TEST_F(OutputTest, ADraftTakesTheFilesPlaceOnlyWithItsMark) {
  const auto drafted = [&] {
    ResumableFile file(path_, "End;\n");
    file.append("one\ntwo\nthree\n");
    const FileMark before = file.mark();
    file.draft([](std::string_view line) { return line != "two"; });
    return std::pair(std::move(file), before);
  };
  settle_draft(path_, drafted().second);
  EXPECT_EQ(contents(), "one\ntwo\nthree\nEnd;\n");
  settle_draft(path_, drafted().first.mark());
  EXPECT_EQ(contents(), "one\nthree\nEnd;\n");

  ResumableFile file = drafted().first;
  file.adopt_draft();
  file.append("four\n");
  EXPECT_EQ(contents(), "one\nthree\nfour\nEnd;\n");
  EXPECT_NO_THROW(read_marked(path_, file.mark()));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 1);
}

TEST_F(OutputTest, AMissingFolderIsAnError) {
  EXPECT_THAT([&] { OutputFile file(path_ / "chain1.log"); },
              testing::ThrowsMessage<std::system_error>(testing::HasSubstr("result/chain1.log")));
}

TEST_F(OutputTest, AnAtomicWriteReplacesAllOrNothing) {
  write_atomically(path_, "the first text");
  write_atomically(path_, "second");
  EXPECT_THAT(error_on_full_disk([&] { write_atomically(path_, std::string(100, 'x')); }),
              testing::HasSubstr(path_.string() + ":"));
  EXPECT_EQ(contents(), "second");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 1);
}

TEST(TraceLog, HasCommentsAHeaderAndExactRows) {
  std::string rows = log_header(std::vector<std::string>{"seed 1", "two\n\nlines"},
                                std::vector<std::string>{"prior", "age(Homo + Pan)", "rate"});
  append_log_row(rows, 0, std::vector{-1234.5, 0.1 + 0.2, 1e-9});
  append_log_row(rows, 5'000'000'000, std::vector<double>{-INFINITY, -NAN, INFINITY});
  EXPECT_THAT(parse_log_row("7\t0.30000000000000004\t-Infinity"),
              testing::ElementsAre(0.1 + 0.2, -INFINITY));
  EXPECT_EQ(rows,
            "# seed 1\n# two  lines\n"
            "Sample\tprior\tage(Homo + Pan)\trate\n"
            "0\t-1234.5\t0.30000000000000004\t1e-09\n"
            "5000000000\t-Infinity\tNaN\tInfinity\n");
}

TEST(TraceLog, ColumnNamesStayTextAndDistinct) {
  const std::string header =
      log_header({}, std::vector<std::string>{"a\tb", "a\nb", "a_b", "\"q\" #1's", "=1+1", "+x",
                                              "-x", "@x", " =x", "", "Sample", "é"});
  EXPECT_EQ(header,
            "Sample\ta_b_2\ta_b_3\ta_b\t_q_ _1_s\t_=1+1\t_+x\t_-x\t_@x\t_ =x\t_\tSample_2\té\n");
}

TEST(Fasta, RepeatsColumnsByWeight) {
  Alignment alignment{Alphabet::kDna, {"a b", "c\nd"}, {"ACG", "A-T"}, {2, 1, 3}};
  EXPECT_EQ(to_fasta(alignment), ">a b\nAACGGG\n>c_d\nAA-TTT\n");
  alignment.weights[1] = 0.5;
  EXPECT_THROW(to_fasta(alignment), InputError);
}

}  // namespace
}  // namespace stemcrown
