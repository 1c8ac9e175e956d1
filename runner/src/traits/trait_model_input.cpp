#include "traits/trait_model_input.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "stemcrown/traits/profile.hpp"
#include "traits/trait_options.hpp"

namespace stemcrown {
namespace {

using traits::Family;
using TraitKind = traits::Model::Kind;

traits::Vector read_vector(const Settings& settings, int size) {
  const std::vector<double> numbers =
      settings.is_number() ? std::vector<double>(size, settings.number()) : settings.numbers();
  if (std::ssize(numbers) != size)
    settings.fail(fmt::format("needs {} numbers, one for each trait", size));
  return traits::Vector::Map(numbers.data(), size);
}

// A number or a list of numbers is the diagonal.
traits::Matrix read_matrix(const Settings& settings, int size) {
  traits::Matrix matrix = traits::Matrix::Zero(size, size);
  if (settings.is_number() || settings.items().empty() || !settings.items()[0].is_list()) {
    matrix.diagonal() = read_vector(settings, size);
    return matrix;
  }
  if (std::ssize(settings.items()) != size)
    settings.fail(fmt::format("needs {} rows, one for each trait", size));
  for (int i = 0; i < size; ++i) matrix.row(i) = read_vector(settings.items()[i], size);
  return matrix;
}

traits::Matrix read_variance(const Settings& settings, int size) {
  traits::Matrix matrix = read_matrix(settings, size);
  if (!matrix.isApprox(matrix.transpose()) || std::isnan(traits::log_determinant(matrix))) {
    settings.fail("must be a variance: above 0 or, as a matrix, symmetric and positive definite");
  }
  return matrix;
}

void read_pull(Settings& model, Family& family, int size) {
  if (family.kind == TraitKind::kBrownian) return;
  model.fill("root", model.has("root_value") && family.kind == TraitKind::kOu ? R"("free")"
                                                                              : R"("optimum")");
  const std::string root = model["root"].text();
  family.root = root == "free"      ? Family::Root::kFree
                : root == "optimum" ? Family::Root::kOptimum
                                    : Family::Root::kStationary;
  model.fill("alpha", R"("scalar")");
  Settings alpha = model["alpha"];
  if (!alpha.is_text()) {
    family.pull = read_matrix(alpha, size);
    return;
  }
  alpha.check({"", Option::Type::kText, "", "", {}, {"scalar", "diagonal", "full"}});
  family.pull_form = alpha.text() == "scalar"     ? Family::Pull::kScalar
                     : alpha.text() == "diagonal" ? Family::Pull::kDiagonal
                                                  : Family::Pull::kFull;
}

void read_regimes(Settings regimes, Family& family, const TreeInput& tree,
                  const std::optional<RegimeHistory>& map, Context& context) {
  regimes.validate(regime_options());
  family.painting = read_painting(regimes, tree, map, context);
  const bool is_ou = family.kind == TraitKind::kOu;
  regimes.fill("vary", is_ou ? R"(["optimum"])" : R"(["sigma2"])");
  Option choice{"", Option::Type::kText, "", "", {}, {"sigma2"}};
  if (is_ou || family.drift) choice.choices.emplace_back(is_ou ? "optimum" : "drift");
  if (family.kind != TraitKind::kBrownian) choice.choices.emplace_back("alpha");
  for (Settings& item : regimes["vary"].items()) {
    item.check(choice);
    (item.text() == "sigma2"  ? family.rates_differ
     : item.text() == "alpha" ? family.pulls_differ
                              : family.targets_differ) = true;
  }
}

void refuse_clashes(const Settings& model, const Family& family) {
  const auto refuse = [&](const char* key, bool clashes, const char* why) {
    if (clashes && model.has(key)) model[key].fail(fmt::format("{}; remove it", why));
  };
  const bool is_ou = family.kind == TraitKind::kOu;
  const bool is_brownian = family.kind == TraitKind::kBrownian;
  refuse("alpha", is_brownian, "bm has no pull");
  refuse("root", is_brownian && model.has("root") && model["root"].text() != "free",
         "the root of bm is always free");
  refuse("drift", is_ou && family.drift, "ou has an optimum in its place");
  refuse("optimum", !is_ou || family.targets_differ, "is for ou with a single optimum");
  refuse("root_value", is_ou && family.root != Family::Root::kFree, "is for a free root");
  refuse("lambda", !is_brownian || family.drift || model.has("regimes"),
         "is for bm without drift or regimes");
  refuse("sigma2", family.rates_differ, "cannot be fixed while it varies among regimes");
  refuse("alpha", family.pulls_differ && family.pull,
         "cannot be fixed while it varies among regimes");
  for (const char* key : {"predictors", "groups"})
    refuse(key, family.root_value || family.optimum, "needs a free mean");
}

}  // namespace

Family read_trait_family(Settings& model, const TraitTable& table, const TreeInput& tree,
                         const std::optional<RegimeHistory>& map, Context& context) {
  const auto size = static_cast<int>(table.names().size());
  const std::string type = model["type"].text();
  Family family{.kind = type == "bm"   ? TraitKind::kBrownian
                        : type == "ou" ? TraitKind::kOu
                                       : TraitKind::kIntegratedOu,
                .drift = model["drift"].flag()};
  read_pull(model, family, size);
  if (model.has("regimes")) read_regimes(model["regimes"], family, tree, map, context);
  if (model.has("sigma2")) family.sigma2 = read_variance(model["sigma2"], size);
  if (model.has("root_value")) family.root_value = read_vector(model["root_value"], size);
  if (model.has("optimum")) family.optimum = read_vector(model["optimum"], size);
  if (table.has_replicates()) model.fill("error", "true");
  if (model.has("error") && model["error"].json().is_boolean()) {
    family.estimates_error = model["error"].flag();
  } else if (model.has("error") && model["error"].json() != 0) {
    family.error = read_variance(model["error"], size);
  }
  if (model.has("lambda") && model["lambda"].json().is_boolean()) {
    family.estimates_lambda = model["lambda"].flag();
  } else if (model.has("lambda")) {
    model["lambda"].check_range({0, 1});
    family.lambda = model["lambda"].number();
  }
  refuse_clashes(model, family);
  for (int trait = 0; trait < size && family.estimates_error; ++trait) {
    if (table.data().errors.size() > 0 || !table.repeats_exactly(trait)) continue;
    model.fail(fmt::format(
        "{} is the same in all rows of each tip, so its variance within tips would be 0 and the "
        "likelihood has no maximum. Give it in one row of each tip and NA in the others, or give "
        "\"error\" a number",
        table.names()[trait]));
  }
  if (size > traits::kMostOptimisedTraits &&
      !traits::Profile::is_separable_but_for_gaps(family, table.data())) {
    model.fail(fmt::format(
        "with more than {} traits, a model needs a scalar alpha, no error and nothing fixed",
        traits::kMostOptimisedTraits));
  }
  return family;
}

}  // namespace stemcrown
