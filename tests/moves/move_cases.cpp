#include "moves/move_cases.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace stemcrown::test {
namespace {

// The internal nodes of ((a,(b,c)),(d,(e,f))).
constexpr int kBc = 6;
constexpr int kAbc = 7;
constexpr int kEf = 8;
constexpr int kDef = 9;
constexpr int kRoot = 10;

constexpr const char* kBirth = R"("birth": {"type": "log_uniform", "min": 0.1, "max": 0.8})";
constexpr const char* kJoint = R"("construction": "joint")";

// `means` are those of the internal nodes, in order.
MoveCase prior_case(const std::string& name, const Tree& tree,
                    const std::vector<Calibration>& calibrations,
                    const std::vector<std::string>& keys, const std::vector<double>& means,
                    std::optional<double> mean_birth = std::nullopt) {
  std::string json;
  for (const std::string& key : keys) json += (json.empty() ? "" : ", ") + key;
  MoveCase made{name, {tree, calibrations, "{" + json + "}"}, {}};
  for (int v = tree.tip_count(); v <= tree.root(); ++v) {
    made.known.push_back({fmt::format("age({})", v), means[v - tree.tip_count()]});
  }
  if (mean_birth) made.known.push_back({"birth", *mean_birth});
  return made;
}

// The means come from a separate program: spectral quadrature over the ages, and Gauss-Legendre
// quadrature over any estimated rates. Unless death is given, the turnover is estimated.
std::vector<MoveCase> prior_cases() {
  const Tree six(std::vector{kAbc, kBc, kBc, kDef, kEf, kEf, kAbc, kRoot, kDef, kRoot, kNoNode});
  const Tree three(std::vector{4, 0, 0, 4, kNoNode});  // ((a,b),c)
  const Tree two(std::vector{2, 2, kNoNode});
  const std::vector<Calibration> hard{{.node = kBc, .min = 1, .max = 4}, {.node = kDef, .min = 3}};
  const std::vector<Calibration> soft{{.node = kRoot, .density = density::soft_uniform(5, 12)},
                                      {.node = kBc, .density = density::gamma(4, 2)},
                                      {.node = kDef, .max = 7}};
  const std::vector<Calibration> fixed_clade{{.node = kRoot, .min = 5, .max = 12},
                                             {.node = kAbc, .age = 4}};
  const std::vector<Calibration> fixed_root{{.node = kRoot, .age = 8}, {.node = kEf, .min = 1}};
  const auto two_peaks = [](double first, double second) {
    return density::mixture({1, 3}, {density::normal(first, 0.2), density::normal(second, 0.3)});
  };
  const std::vector<Calibration> peaks{{.node = kRoot, .density = two_peaks(6, 9)},
                                       {.node = kAbc, .density = two_peaks(2.5, 4.5)}};
  const std::string origin = R"("origin": 10)";
  const std::string fossilized = R"({"type": "fossilized", )";
  const std::string epochs = fmt::format(
      R"("epochs": [{{"from_age": 3, {}, "death": 0.1,
                      "survival": {{"type": "uniform", "min": 0.2, "max": 1}}}}])",
      kBirth);
  return {
      prior_case("origin", six, hard, {origin, R"("birth": 0.4, "death": 0.2, "sampling": 0.7)"},
                 {2.0112, 3.9844, 1.8297, 4.8289, 7.1756}),
      prior_case("root", six, soft, {R"("birth": 0.3, "death": 0.3, "sampling": 0.5)"},
                 {1.5739, 4.1508, 1.5007, 3.5949, 8.0697}),
      prior_case("fixed_root", six, fixed_root, {R"("type": "uniform")"},
                 {2.6667, 5.3333, 3.3333, 5.6667, 8}),
      prior_case("origin_rates", six, hard, {origin, kBirth},
                 {1.9800, 3.9463, 1.7880, 4.8334, 7.1263}),
      prior_case("origin_joint", six, hard, {origin, kBirth, kJoint},
                 {2.0666, 4.2278, 1.9991, 5.0593, 7.4254}, 0.23073),
      prior_case("root_rates", six, soft, {kBirth}, {1.4691, 3.7766, 1.2635, 3.1932, 8.2182}),
      prior_case("fixed_clade_joint", six, fixed_clade,
                 {kBirth, kJoint, R"("death": {"type": "uniform", "min": 0, "max": 0.4})"},
                 {1.5182, 4, 1.3343, 3.5648, 8.2088}, 0.31136),
      prior_case("three_rates", six, fixed_clade,
                 {kBirth, R"("sampling": {"type": "uniform", "min": 0.3, "max": 1})"},
                 {1.7013, 4, 1.7055, 4.0744, 8.0478}),
      prior_case("epochs", six, hard, {origin, kBirth, epochs},
                 {1.9473, 3.9119, 1.7929, 5.1577, 7.4441}),
      prior_case("epochs_joint", six, soft, {kBirth, kJoint, epochs},
                 {1.4547, 3.6790, 1.2523, 3.0583, 8.2278}, 0.3297),
      // The rates' move mixes several kernels, which dilutes an error in one of them.
      {.name = "default_priors", .scenario = {six, {soft[0]}, "{}"}, .known = {}, .effort = 12},
      {.name = "peaks", .scenario = {six, peaks, R"({"birth": 0.3, "death": 0.1})"}, .known = {}},
      {.name = "dispersed",
       .scenario = {.tree = six,
                    .calibrations = {soft[0], hard[0]},
                    .tree_prior = fmt::format("{{{}, {}}}", kBirth, kJoint),
                    .dispersion = 1},
       .known = {}},
      // A very short branch, between hard bounds that lie well inside any window of a joint draw.
      {.name = "pinched",
       .scenario = {six,
                    {soft[0], {.node = kAbc, .min = 3, .max = 3.001}, {.node = kBc, .min = 2.9995}},
                    R"({"birth": 0.3, "death": 0.1})"},
       .known = {}},
      {.name = "flat_origin",
       .scenario = {six, {soft[1]}, fmt::format(R"({{"origin": "flat", {}, {}}})", kBirth, kJoint)},
       .known = {}},
      {.name = "constrained",
       .scenario = {.tree = six,
                    .calibrations = {soft[0], {.node = kAbc, .min = 3}},
                    .tree_prior = fmt::format(R"({{"sampling": 0.5, {}, {}}})", kBirth, kJoint),
                    .constraints = {{kEf, kBc, true}, {kAbc, kDef}}},
       .known = {}},
      {.name = "ordered",
       .scenario = {.tree = six,
                    .calibrations = {soft[0], {.node = kAbc, .min = 3}},
                    .tree_prior = fmt::format("{{{}, {}}}", kBirth, kJoint),
                    .constraints = {{kEf, kBc}, {kDef, kAbc}}},
       .known = {},
       .effort = 4},
      {.name = "form_c",
       .scenario = {six,
                    {soft[0], soft[1], {.node = kDef, .min = 2, .max = 7}},
                    fmt::format(R"({{"construction": "mcmctree_c", {}}})", kBirth)},
       .known = {}},
      // Sister fossils, and one that may be the root.
      {.name = "fossils",
       .scenario = {.tree = Tree(std::vector{6, 6, 7, 7, 9, 10, 8, 8, 9, 10, kNoNode}),
                    .calibrations = {{.node = 9, .density = two_peaks(5, 6.5)}},
                    .tree_prior = fossilized + R"("origin": 10, "birth": 0.4, "death": 0.3, "fossil_rate": 0.3, "sampling": 0.7})",
                    .tip_ages = {{1, 0.5, 3}, {2, 2, 2}, {3, 1, 4}, {5, 5, 9}}},
       .known = {}},
      // From the root, with a fossil under a node of fixed age.
      {.name = "fossil_rates",
       .scenario = {.tree = six,
                    .calibrations = {soft[0], {.node = kEf, .age = 2}},
                    .tree_prior = fossilized + kBirth + R"(, "death": 0.2, "fossil_rate": {"type": "log_uniform", "min": 0.05, "max": 0.5}})",
                    .tip_ages = {{0, 3, 3}, {4, 1, 2.5}}},
       .known = {}},
      {.name = "extinct",
       .scenario = {.tree = three,
                    .calibrations = {},
                    .tree_prior = fossilized + kBirth + R"(, "origin": 9, "death": 0.3, "fossil_rate": 0.2, "sampling": 0, "construction": "conditioned",
                        "epochs": [{"from_age": 3, "birth": 0.3, "death": 0.1, "fossil_rate": 0.5}]})",
                    .tip_ages = {{0, 0, 0}, {1, 1, 4}, {2, 4, 4}}},
       .known = {}},
      prior_case("two_tips", two, {{.node = 2, .density = density::gamma(6, 1)}},
                 {R"("type": "yule", "origin": 12)", kBirth}, {4.5538}),
      prior_case("three_tips", three, {{.node = 4, .density = density::lognormal(2, 0.4)}},
                 {R"("birth": 0.3, "death": 0.1)"}, {2.4617, 8.0045})};
}

// Each keeps some clades, and leaves the rest of the topology free.
std::vector<MoveCase> free_cases() {
  const Tree six(std::vector{kAbc, kBc, kBc, kDef, kEf, kEf, kAbc, kRoot, kDef, kRoot, kNoNode});
  const Calibration root{.node = kRoot, .density = density::soft_uniform(5, 12)};
  const std::string rates = fmt::format("{{{}, {}}}", kBirth, kJoint);
  std::vector<MoveCase> cases{
      {"free", {six, {root}, rates}, {}},
      {"free_stem",
       {.tree = six,
        .calibrations = {{.node = kAbc, .density = density::gamma(4, 1.5)}},
        .tree_prior = fmt::format(R"({{"origin": 10, {}, {}}})", kBirth, kJoint),
        .stems = {{kAbc, {{.min = 3, .max = 8}}}}},
       {}},
      {"free_peaks",
       {six,
        {root,
         {.node = kAbc,
          .density =
              density::mixture({1, 3}, {density::normal(2.5, 0.2), density::normal(4.5, 0.3)})}},
        rates},
       {}},
      {"free_dispersed",
       {.tree = six,
        .calibrations = {root, {.node = kBc, .min = 1, .max = 4}},
        .tree_prior = rates,
        .dispersion = 1},
       {}},
      {"free_tied",
       {.tree = six,
        .calibrations = {{.node = kRoot, .age = 8},
                         {.node = kBc, .min = 1},
                         {.node = kEf, .min = 1}},
        .tree_prior = fmt::format(R"({{"sampling": 0.5, {}, {}}})", kBirth, kJoint),
        .constraints = {{kEf, kBc, true}}},
       {}}};
  for (MoveCase& made : cases) made.scenario.has_free_topology = true;
  return cases;
}

const MoveCase& named_case(const std::vector<MoveCase>& cases, const std::string& name) {
  const auto found = std::ranges::find(cases, name, &MoveCase::name);
  if (found == cases.end()) throw std::invalid_argument("no case is named " + name);
  return *found;
}

struct ClockVariant {
  std::string name;
  std::string prior;  // The name of a prior case.
  int partitions = 1;
  bool per_partition = false;
  bool fixed_rate = false;
  bool fixed_variance = false;
  std::vector<int> tips_without_data{};
  std::string substitution{};
  LikelihoodForm form = LikelihoodForm::kExact;
};

std::vector<ClockVariant> clock_variants() {
  const std::string frequencies = R"("frequencies": [0.3, 0.2, 0.15, 0.35], "gamma_categories": )";
  return {
      {.name = "plain", .prior = "origin_joint"},
      {.name = "shared",
       .prior = "root",
       .partitions = 2,
       .substitution = R"({"type": "hky", )" + frequencies + "1}"},
      {.name = "separate", .prior = "origin", .partitions = 2, .per_partition = true},
      {.name = "separate_fixed_means",
       .prior = "fixed_root",
       .partitions = 3,
       .per_partition = true,
       .fixed_rate = true,
       .fixed_variance = true},
      {.name = "fixed_rate", .prior = "origin_rates", .fixed_rate = true},
      {.name = "no_data", .prior = "root_rates", .partitions = 0},
      {.name = "empty_clades",
       .prior = "fixed_clade_joint",
       .fixed_variance = true,
       .tips_without_data = {1, 2, 4, 5}},
      {.name = "empty_side", .prior = "origin", .tips_without_data = {3, 4, 5}},
      {.name = "plain_quadratic",
       .prior = "origin_joint",
       .tips_without_data = {1},
       .form = LikelihoodForm::kPlainQuadratic},
      {.name = "checked_approximation",
       .prior = "root",
       .partitions = 2,
       .form = LikelihoodForm::kCheckedApproximation},
      {.name = "lengths", .prior = "root_rates", .partitions = 2, .form = LikelihoodForm::kLengths},
      {.name = "separate_lengths",
       .prior = "dispersed",
       .partitions = 2,
       .per_partition = true,
       .form = LikelihoodForm::kLengths},
      {.name = "pinched", .prior = "pinched", .form = LikelihoodForm::kLengths},
      {.name = "peaks", .prior = "peaks"},
      {.name = "flat_origin", .prior = "flat_origin", .form = LikelihoodForm::kLengths},
      {.name = "constrained", .prior = "constrained"},
      {.name = "form_c", .prior = "form_c", .form = LikelihoodForm::kLengths},
      {.name = "fossils", .prior = "fossils", .tips_without_data = {2, 3}},
      {.name = "fossil_rates", .prior = "fossil_rates", .partitions = 2, .per_partition = true},
      {.name = "fossil_lengths", .prior = "fossils", .form = LikelihoodForm::kLengths},
      {.name = "extinct", .prior = "extinct"},
      {.name = "two_tips", .prior = "two_tips"},
      {.name = "three_tips",
       .prior = "three_tips",
       .substitution = R"({"type": "gtr", )" + frequencies + "2}"}};
}

std::vector<ClockVariant> free_variants() {
  return {{.name = "free", .prior = "free"},
          {.name = "free_stem", .prior = "free_stem", .partitions = 2, .per_partition = true},
          {.name = "free_tied", .prior = "free_tied", .tips_without_data = {0}}};
}

bool clock_has_variance(const std::string& clock) {
  return std::ranges::any_of(sampler_registry().components(), [&](const Component& component) {
    return component.kind == "clock" && component.name == clock &&
           std::ranges::count(component.options, "variance", &Option::name) > 0;
  });
}

MoveCase clock_case(MoveCase made, const std::string& clock, const ClockVariant& variant) {
  const char* rate =
      variant.fixed_rate ? "0.02" : R"({"type": "lognormal", "meanlog": -4, "sdlog": 0.7})";
  const char* variance =
      variant.fixed_variance ? "0.2" : R"({"type": "gamma", "shape": 2, "rate": 8})";
  made.name = clock + "_" + variant.name;
  Scenario& scenario = made.scenario;
  scenario.clock = fmt::format(
      R"({{"type": "{}", "per_partition": {}, "rate": {}{}}})", clock, variant.per_partition, rate,
      clock_has_variance(clock) ? fmt::format(R"(, "variance": {})", variance) : "");
  scenario.partitions = variant.partitions;
  scenario.form = variant.form;
  scenario.tips_without_data = variant.tips_without_data;
  if (!variant.substitution.empty()) scenario.substitution = variant.substitution;
  return made;
}

}  // namespace

const std::vector<MoveCase>& move_cases() {
  static const std::vector<MoveCase> all = [] {
    const std::vector<MoveCase> priors = prior_cases();
    std::vector<MoveCase> cases = priors;
    for (const std::string& clock : registered_names("clock")) {
      for (const ClockVariant& variant : clock_variants()) {
        cases.push_back(clock_case(named_case(priors, variant.prior), clock, variant));
      }
    }
    for (MoveCase measured : std::vector(cases)) {
      measured.name += "_measured";
      measured.scenario.measured_ages = true;
      cases.push_back(std::move(measured));
    }
    // These cost more, so only one has measured ages.
    for (MoveCase& prior : free_cases()) {
      prior.scenario.measured_ages = prior.name == "free_stem";
      cases.push_back(prior);
    }
    for (const std::string& clock : registered_names("clock")) {
      for (const ClockVariant& variant : free_variants())
        cases.push_back(clock_case(named_case(cases, variant.prior), clock, variant));
    }
    for (const char* name : {"free_peaks", "free_dispersed"})
      cases.push_back(clock_case(named_case(cases, name), "mixed", {.name = name, .prior = name}));
    return cases;
  }();
  return all;
}

const MoveCase& move_case(const std::string& name) { return named_case(move_cases(), name); }

MoveCheckOptions invariance_options() {
  const char* chains = std::getenv("STEMCROWN_CHAINS");
  return {.chains = chains == nullptr ? 600 : std::stoi(chains)};
}

}  // namespace stemcrown::test
