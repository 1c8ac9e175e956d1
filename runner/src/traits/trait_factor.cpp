#include "traits/trait_factor.hpp"

#include "stemcrown/priors/components.hpp"
#include "stemcrown/traits/move.hpp"
#include "traits/trait_options.hpp"
#include "traits/trait_table.hpp"

namespace stemcrown {
namespace {

Installer build_trait_factor(Settings& settings, Context& context) {
  constexpr std::size_t kMostTraits = 10;
  const auto tree = context.shared<TreeInput>();
  const double time_scale = context.shared<CalibratedTree>()->time_scale();
  const TraitTable table(settings, *tree, context);
  if (table.names().size() > kMostTraits)
    settings["columns"].fail("a run takes at most 10 traits; use their principal axes");
  auto spec = std::make_shared<TraitFactorSpec>(TraitFactorSpec{table.data(), table.names()});
  const bool has_error =
      settings["error"].flag() || (table.has_replicates() && table.data().errors.size() == 0);
  spec->data.centre();
  for (int i = 0; i < spec->data.values.cols(); ++i) {
    const auto column = spec->data.values.col(i).array();
    const auto count = static_cast<double>(column.isFinite().count());
    const double variance = column.isNaN().select(0, column).square().sum() / count;
    const std::string suffix = "(" + spec->names[i] + ")";
    spec->sigma2.push_back(
        settings.has("sigma2")
            ? read_parameter(settings["sigma2"], context, "sigma2" + suffix)
            : ParameterSpec{"sigma2" + suffix, 0,
                            density::lognormal(std::log(variance / time_scale), 2)});
    if (has_error)
      spec->errors.push_back(
          {"trait_error" + suffix, 0, density::lognormal(std::log(variance / 10), 2)});
  }
  if (settings["process"].text() == "ou") {
    settings.fill("alpha", lognormal_json(1 / time_scale, 1.5));
    spec->pull = read_parameter(settings["alpha"], context, "alpha");
  } else if (settings.has("alpha")) {
    settings["alpha"].fail(R"(needs "process": "ou")");
  }
  if (settings["relaxed"].flag()) {
    settings.fill("spread", R"({"type": "exponential", "mean": 0.5})");
    spec->spread = read_parameter(settings["spread"], context, "trait_spread");
    for (int v = 0; v < tree->tree().root(); ++v)
      spec->branch_names.push_back(tree->default_name(v));
  } else if (settings.has("spread")) {
    settings["spread"].fail(R"(needs "relaxed": true)");
  }
  return [spec](Model& model) {
    model.add_factor<TraitLikelihood>(model, spec);
    model.add_move(make_trait_move(model));
  };
}

}  // namespace

void register_trait_factor(Registry& registry) {
  using enum Option::Type;
  std::vector<Option> options = trait_table_options();
  options.insert(
      options.end(),
      {
          {"process",
           kText,
           "Brownian motion, or OU from its optimum.",
           R"("bm")",
           {},
           {"bm", "ou"}},
          {"sigma2", kParameter,
           "Each trait's rate. By default lognormal, with median (its variance) / T and sdlog 2.",
           "", Option::kPositive},
          {"alpha", kParameter,
           "The pull of OU. By default lognormal, with median 1 / T and sdlog 1.5.", "",
           Option::kPositive},
          {"error", kFlag, "Whether to estimate a variance within tips.", "false"},
          {"relaxed", kFlag, "Whether each branch has a rate of its own.", "false"},
          {"spread", kParameter,
           "The standard deviation of their logs. By default exponential, with mean 0.5.", "",
           Option::kPositive},
      });
  registry.add({"factor", "traits", "Continuous traits, whose evolution also informs the ages.",
                options, build_trait_factor});
}

}  // namespace stemcrown
