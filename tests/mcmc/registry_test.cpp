#include "stemcrown/mcmc/registry.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "stemcrown/core/error.hpp"

namespace stemcrown::test {
namespace {

Component box_component(const std::string& kind, const std::string& name) {
  using Type = Option::Type;
  return {kind,
          name,
          "A box.",
          {{"width", Type::kNumber, "How wide it is.", Option::kRequired, Option::kPositive},
           {"count", Type::kInteger, "", "2", {1, 10}},
           {"colour", Type::kText, "", R"("red")", {}, {"red", "green"}},
           {"open", Type::kFlag, ""},
           {"weight", Type::kParameter, "", "", Option::kFraction},
           {"lid", Type::kObject, ""},
           {"marks", Type::kList, ""}},
          [](Settings& settings, Context&) {
            return settings["width"].number() * settings["count"].integer();
          }};
}

class RegistryTest : public testing::Test {
 protected:
  RegistryTest() {
    registry.add(box_component("shape", "box"));
    registry.add(box_component("luggage", "trunk"));
  }

  double build(const std::string& text, const std::string& default_type = "box") {
    json = Json::parse(text);
    return context.build<double>("shape", {json, "my.json", "shape"}, default_type);
  }

  std::vector<std::string> problems(const std::string& text, const std::string& type = "box") {
    Problems found;
    found.attempt([&] { build(text, type); });
    return found.found();
  }

  Registry registry;
  Context context{registry, STEMCROWN_SOURCE_DIR "/tests"};
  Json json;
};

TEST_F(RegistryTest, BuildsAComponentAndRecordsItsDefaults) {
  EXPECT_EQ(build(R"({"width": 1.5})"), 3);
  EXPECT_EQ(json, Json::parse(R"({"type": "box", "width": 1.5, "count": 2, "colour": "red"})"));
}

TEST_F(RegistryTest, IgnoresTheCaseOfChoices) {
  build(R"({"type": "BOX", "width": 1, "colour": "Green"})");
  EXPECT_EQ(json["colour"], "green");
}

TEST_F(RegistryTest, RefusesASecondComponentOfOneKindAndName) {
  EXPECT_THROW(registry.add(box_component("shape", "box")), InputError);
  EXPECT_NO_THROW(registry.add(box_component("luggage", "box")));
}

TEST_F(RegistryTest, NamesThePlaceAndTheRemedyOfEachFault) {
  const std::vector<std::array<std::string, 2>> cases{
      {R"([])", "shape: must be an object"},
      {R"({})", R"(shape: "width" is missing. How wide it is.)"},
      {R"({"widht": 1})", R"(shape: unknown key "widht". Did you mean "width"?)"},
      {R"({"type": "trunk"})", R"(shape.type: "trunk" is not known. The choices are: box.)"},
      {R"({"type": 3})", "shape.type: must be text"},
      {R"({"width": 0})", "shape.width: must be above 0, but is 0"},
      {R"({"width": "1"})", "shape.width: must be a number, without quotes"},
      {R"({"width": null})", "shape.width: must be a number"},
      {R"({"width": 1, "count": 1.5})", "shape.count: must be a whole number"},
      {R"({"width": 1, "count": 1e30})", "shape.count: must be at most 10"},
      {R"({"width": 1, "colour": "gren"})", R"(shape.colour: "gren" is not known. Did you mean)"},
      {R"({"width": 1, "open": 1})", "shape.open: must be true or false"},
      {R"({"width": 1, "weight": 2})", "shape.weight: must be at most 1"},
      {R"({"width": 1, "weight": []})", "shape.weight: must be a number (fixed) or a density"},
      {R"({"width": 1, "lid": []})", "shape.lid: must be an object"},
      {R"({"width": 1, "marks": {}})", "shape.marks: must be a list"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(problems(text), testing::ElementsAre(testing::StartsWith("my.json: " + message)));
  }
  EXPECT_THAT(problems("{}", ""), testing::ElementsAre(testing::HasSubstr("\"type\" is missing")));
}

TEST_F(RegistryTest, ReportsAllFaultsAtOnce) {
  EXPECT_THAT(problems(R"({"size": 1, "count": 0, "open": "yes"})"), testing::SizeIs(4));
}

TEST_F(RegistryTest, NamesAnItemOfAListByItsIndex) {
  build(R"({"width": 1, "marks": [1, "two"]})");
  EXPECT_THAT([&] { Settings(json, "my.json")["marks"].numbers(); },
              testing::ThrowsMessage<InputError>(testing::StartsWith("my.json: marks[1]: ")));
}

TEST_F(RegistryTest, RecordsAPathAsAbsoluteAndRefusesAMissingFile) {
  json = "../CMakeLists.txt";
  const std::filesystem::path file = context.path({json, "my.json"});
  EXPECT_EQ(file, std::filesystem::canonical(STEMCROWN_SOURCE_DIR) / "CMakeLists.txt");
  EXPECT_EQ(json, file.string());
  json = "absent.fasta";
  EXPECT_THROW(context.path({json, "my.json"}), InputError);
}

}  // namespace
}  // namespace stemcrown::test
