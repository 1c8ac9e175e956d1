#include "dating/time_frame.hpp"

#include "dating/partition_factors.hpp"
#include "inputs/stand_in_tree.hpp"
#include "stemcrown/core/root_age.hpp"
#include "stemcrown/likelihoods/partition.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/priors/components.hpp"
#include "stemcrown/priors/lognormal_clock.hpp"

namespace stemcrown {
namespace {

// In substitutions per site, from the lengths with which a chain would start.
std::vector<double> heights_by_data(const Tree& tree, const std::vector<PartitionInput>& data) {
  Model model(make_rng(0));
  model.add_factor<TreePrior>(
      model, std::make_shared<TreePriorSpec>(TreePriorSpec{
                 stand_in_tree(tree, 1), RateModel::fixed(std::make_shared<BirthDeath>(3, 0))}));
  ClockSpec spec{{.name = "rate", .prior = density::lognormal(-2, 3)}, {"variance", 0.01}};
  spec.partitions.clear();
  for (const PartitionInput& partition : data) spec.partitions.push_back(partition.name);
  const Clock& clock = model.add_factor<LognormalClock>(model, spec);
  add_partition_factors(model, data);
  scale_clock_to_data(model);
  moves::fit_lengths_to_data(model);
  std::vector<double> lengths(tree.root());
  for (int v = 0; v < tree.root(); ++v) lengths[v] = clock.length(model.state, 0, v);
  return mean_heights(tree, lengths);
}

std::optional<double> median_of(const Settings& settings, const char* section, const char* key,
                                Context& context) {
  if (!settings.has(section) || !settings[section].has(key)) return std::nullopt;
  return read_parameter(settings[section][key], context, key).quantile(0.5);
}

double guess_root_age(Config& config, const Tree& tree,
                      const std::vector<Calibration>& calibrations,
                      const std::vector<PartitionInput>& data) {
  constexpr double kUsualHeight = 0.1;  // As in the default prior of the clock's rate.
  const Settings& settings = config.settings();
  const std::vector<double> heights =
      data.empty() ? heights_by_shape(tree) : heights_by_data(tree, data);
  const std::optional<double> by_calibrations = rough_root_age(tree, calibrations, heights);
  if (std::ranges::any_of(calibrations, &Calibration::has_finite_mass))
    return by_calibrations.value();
  if (const auto rate = median_of(settings, "clock", "rate", config.context()); rate > 0)
    return std::max((data.empty() ? kUsualHeight : heights.back()) / *rate,
                    by_calibrations.value_or(0));
  if (by_calibrations) return *by_calibrations;
  if (const auto birth = median_of(settings, "tree_prior", "birth", config.context()); birth > 0)
    return heights_by_shape(tree).back() / *birth;
  settings["tree_prior"]["origin"].fail(
      "is flat, and nothing sets the scale of time; give a calibration, clock.rate or age_scale");
}

}  // namespace

TimeFrame read_time_frame(Config& config, const Tree& tree,
                          const std::vector<Calibration>& calibrations,
                          const std::function<const std::vector<PartitionInput>&()>& data) {
  const Settings& settings = config.settings();
  Settings prior = settings["tree_prior"];
  const bool is_limited = limits_root(tree, calibrations);
  const bool can_be_flat = !prior.says("type", "uniform") && !prior.has("shifts") &&
                           !prior.says("construction", "mcmctree_c");
  const bool has_scale = std::ranges::any_of(calibrations, &Calibration::has_finite_mass) ||
                         (settings.has("clock") && settings["clock"].has("rate"));
  if (prior.says("type", "fossilized"))
    return {read_origin(prior), settings.find_number("age_scale")};
  if (!is_limited && can_be_flat && has_scale && !prior.has("origin")) {
    prior.fill("origin", R"("flat")");
    config.context().notes.emplace_back(
        "the root has no upper limit, so its age comes from the other calibrations and the data "
        "(a flat prior on the origin)");
  }
  TimeFrame frame{read_origin(prior), settings.find_number("age_scale")};
  if (frame.origin != kFlatOrigin) return frame;
  if (!can_be_flat) {
    prior["origin"].fail(
        "cannot be flat with a uniform tree prior, with shifts or with mcmctree_c; remove it, and "
        "give the root a max, an age or a density");
  }
  if (!frame.scale && !is_limited && find_conflicts(tree, calibrations, kFlatOrigin).empty())
    frame.scale = guess_root_age(config, tree, calibrations, data());
  return frame;
}

}  // namespace stemcrown
