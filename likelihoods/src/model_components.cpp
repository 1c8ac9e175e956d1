#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <numeric>

#include "protein_models.hpp"
#include "stemcrown/likelihoods/substitution_spec.hpp"
#include "stemcrown/priors/components.hpp"

namespace stemcrown {
namespace {

using Type = Option::Type;

constexpr int kBases = 4;
constexpr int kBasePairs = 6;

std::vector<std::string> base_pair_names() { return {"AC", "AG", "AT", "CG", "CT", "GT"}; }

bool is_word(const Settings& settings, const char* word) {
  return settings.is_text() && boost::iequals(settings.text(), word);
}

std::vector<double> read_frequencies(const Settings& settings, std::size_t states) {
  if (is_word(settings, "empirical")) return {};
  if (!settings.is_list() || settings.items().size() != states) {
    settings.fail(fmt::format("must be \"empirical\" or a list of {} numbers", states));
  }
  for (const Settings& item : settings.items()) item.check_range(Option::kFraction);
  std::vector<double> values = settings.numbers();
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  constexpr double kRounding = 0.021;
  if (std::abs(sum - 1) > kRounding) settings.fail(fmt::format("must sum to 1, not {:g}", sum));
  return values;
}

SubstitutionSpec read_gamma_model(Settings& settings, Context& context, Alphabet alphabet,
                                  SubstitutionParameters base) {
  SubstitutionSpec spec{alphabet, std::move(base)};
  if (settings.has("frequencies") &&
      !(alphabet == Alphabet::kProtein && is_word(settings["frequencies"], "model"))) {
    spec.base.frequencies = read_frequencies(settings["frequencies"], spec.base.frequencies.size());
  }
  spec.base.gamma_categories = settings["gamma_categories"].integer();
  if (spec.base.gamma_categories > 1) {
    settings.fill("gamma_shape", R"({"type": "exponential", "mean": 1})");
    spec.gamma_shape = read_parameter(settings["gamma_shape"], context, "gamma_shape");
  } else if (settings.has("gamma_shape")) {
    settings["gamma_shape"].fail("has no effect with one gamma category; remove either");
  }
  return spec;
}

SubstitutionSpec read_dna_model(Settings& settings, Context& context) {
  return read_gamma_model(
      settings, context, Alphabet::kDna,
      {std::vector<double>(kBasePairs, 1), std::vector<double>(kBases, 1.0 / kBases)});
}

SubstitutionSpec read_hky(Settings& settings, Context& context) {
  SubstitutionSpec spec = read_dna_model(settings, context);
  spec.exchanges.push_back({read_parameter(settings["kappa"], context, "kappa"), {{1, 4}}});
  return spec;
}

SubstitutionSpec read_gtr(Settings& settings, Context& context) {
  SubstitutionSpec spec = read_dna_model(settings, context);
  const Settings given = settings["exchangeabilities"];
  const std::vector<std::string> names = base_pair_names();
  if (is_word(given, "dirichlet")) {
    spec.exchanges.push_back({{"exchangeabilities", 1}, {{0}, {1}, {2}, {3}, {4}, {5}}, names});
    return spec;
  }
  std::vector<Settings> items = given.is_list() ? given.items() : std::vector(kBasePairs, given);
  if (given.is_text() || items.size() != kBasePairs) {
    given.fail("must be \"dirichlet\", a density, or six numbers or densities: AC AG AT CG CT GT");
  }
  for (int i = 0; i < kBasePairs; ++i) {
    items[i].check({"", Type::kParameter, "", "", Option::kNotNegative});
    const std::string name = "exchangeabilities(" + names[i] + ")";
    spec.exchanges.push_back({read_parameter(items[i], context, name), {{i}}});
  }
  return spec;
}

}  // namespace

void register_substitution_models(Registry& registry) {
  const Option categories{"gamma_categories",
                          Type::kInteger,
                          "Classes of rates among sites; 1 for none.",
                          "4",
                          {1, 64}};
  const Option shape{"gamma_shape", Type::kParameter,
                     "Of the rates among sites. By default exponential, with mean 1.", "",
                     Option::kPositive};
  const Option frequencies{"frequencies", Type::kAny, "\"empirical\", or those of A, C, G and T.",
                           R"("empirical")"};
  registry.add({"model", "jc", "Jukes-Cantor.", {categories, shape}, read_dna_model});
  registry.add({"model",
                "hky",
                "Hasegawa-Kishino-Yano.",
                {{"kappa", Type::kParameter, "The rate of transitions over that of transversions.",
                  R"({"type": "lognormal", "meanlog": 1, "sdlog": 1.25})", Option::kPositive},
                 frequencies,
                 categories,
                 shape},
                read_hky});
  registry.add({"model",
                "gtr",
                "General time-reversible.",
                {{"exchangeabilities", Type::kAny,
                  "Six numbers or densities (AC AG AT CG CT GT), one density for each, or "
                  "\"dirichlet\" for a flat prior on their shares.",
                  R"("dirichlet")"},
                 frequencies,
                 categories,
                 shape},
                read_gtr});
  const Option protein_frequencies{
      "frequencies", Type::kAny,
      R"("model", "empirical", or 20 numbers in the order ARNDCQEGHILKMFPSTWYV.)", R"("model")"};
  const auto add_protein = [&](const char* name, const char* text, auto parameters) {
    registry.add({"model",
                  name,
                  text,
                  {protein_frequencies, categories, shape},
                  [parameters](Settings& settings, Context& context) {
                    return read_gamma_model(settings, context, Alphabet::kProtein, parameters());
                  }});
  };
  add_protein("lg", "Le-Gascuel, for protein.", lg_parameters);
  add_protein("wag", "Whelan-Goldman, for protein.", wag_parameters);
  add_protein("jtt", "Jones-Taylor-Thornton, for protein.", jtt_parameters);
}

}  // namespace stemcrown
