#include "stemcrown/io/table.hpp"

#include <gmock/gmock.h>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

Table table_of(const std::string& text) {
  return Table::parse(
             text, "t.csv",
             [](const Table::Row& row) { return row.cells.size() > 1 && row.cells[0] == "name"; })
      .value();
}

std::vector<double> second_column(const std::string& text) {
  const Table table = table_of(text);
  std::vector<double> values;
  for (std::size_t i = table.recognised() + 1; i < table.rows().size(); ++i)
    values.push_back(table.number(table.rows()[i], 1, "x").value_or(-1));
  return values;
}

TEST(Table, ReadsWhatSpreadsheetsSave) {
  for (const char* text :
       {"name,x\na,1.5\nb,1234.5\nc,\n", "name\tx\t\na\t1.5\nb\t1,234.5\nc\tNA",
        "sep=;\nname;x\na;1,5\n;\nb;1.234,5\nc;#N/A\n",
        "My table, v2\n\n\"name\",\"x\"\n\"a, \"\"b\"\"\n\",\"1,5\"\nb , \"1234,5\"\nc,?",
        "# note\nname   x\na  +15e-1\nb 1234.5\nc -\n"}) {
    EXPECT_THAT(second_column(text), testing::ElementsAre(1.5, 1234.5, -1)) << text;
  }
  EXPECT_EQ(table_of("name,x\n\"a, \"\"b\"\"\",1").rows()[1].cells[0], "a, \"b\"");
}

TEST(Table, DecidesADoubtfulNumberByTheOthersOrRefusesIt) {
  EXPECT_EQ(second_column("name\tx\na\t1,234\nb\t0,5")[0], 1.234);
  EXPECT_EQ(second_column("name\tx\na\t1,234\nb\t0.5")[0], 1234);
  EXPECT_EQ(second_column("name;x\na;1.234\nb;0,5")[0], 1234);
  EXPECT_EQ(second_column("name,x\na,1.234")[0], 1.234);
  for (const char* text : {"name\tx\na\t1,234", "name,x\na,12 Ma", "name,x\na,inf",
                           "name,x\n\"a,1\nb,2", "name,x\n\xE9,1"}) {
    EXPECT_THAT([&] { second_column(text); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("t.csv, line 2")))
        << text;
  }
}

TEST(Table, WrittenTextStaysText) {
  EXPECT_EQ(tsv_line({"=1+1", "-1.5", "a\tb\n\"c\"", "@x", "-x"}),
            "_=1+1\t-1.5\ta_b__c_\t_@x\t_-x\n");
}

}  // namespace
}  // namespace stemcrown
