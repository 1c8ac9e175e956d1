#include "dating/tree_prior_input.hpp"

#include <fmt/format.h>

#include "dating/moving_topology.hpp"
#include "inputs/constraint_input.hpp"
#include "inputs/shift_input.hpp"
#include "inputs/stand_in_tree.hpp"
#include "inputs/tip_age_input.hpp"
#include "stemcrown/core/matching.hpp"
#include "stemcrown/priors/components.hpp"

namespace stemcrown {
namespace {

// Below its origin, a uniform process gives every set of ages the same weight. Their volume grows
// with a power of the root's age, so the origin goes where its calibration has long overcome that.
double distant_origin(const CalibratedTree& written, const Settings& tree_prior) {
  constexpr double kNegligible = 25;
  constexpr int kMostSteps = 100;
  const Tree& tree = written.tree();
  double greatest = -kInfinity;
  // A root with only one bound has no distribution of its own.
  const std::optional<AgeDistribution> of_root = written.written_distribution(tree.root());
  double age = of_root ? of_root->quantile(0.5) : written.time_scale();
  for (int step = 0; step < kMostSteps; ++step) {
    double weight = (tree.tip_count() - 1) * std::log(age *= 1.1);
    for (const Calibration& c : written.calibrations()) {
      if (c.node != tree.root()) continue;
      if (age > c.upper()) return age;
      if (c.density) weight += c.density->log_pdf(age);
    }
    if (weight < greatest - kNegligible) return age;
    greatest = std::max(greatest, weight);
  }
  tree_prior["construction"].fail(
      "with tied nodes this prior is improper, since the root's calibration has a heavy tail; give "
      "the root a max");
}

}  // namespace

TreePriorInput::TreePriorInput(Config& config, const TreeInput& input,
                               const std::function<const std::vector<PartitionInput>&()>& data,
                               Problems& problems) {
  const Settings settings = config.settings()["tree_prior"];
  const Tree& tree = input.tree();
  Context& context = config.context();
  std::vector<Calibration> names;
  std::vector<Calibration> calibrations = input.read_calibrations(config, problems, &names);
  names.insert(names.end(), calibrations.begin(), calibrations.end());
  const std::vector<AgeConstraint> constraints = read_constraints(config, input, problems);
  const MovingTopology moving(config, input, names, calibrations, constraints, problems);
  topology = moving.topology;
  const std::vector<std::string>& node_names = moving.node_names;
  const std::vector<Shift> shifts = read_shifts(settings, input, context, problems);
  if (!constraints.empty())
    calibrations = share_calibrations(tree, std::move(calibrations), constraints);

  // A calibration or an origin that could not be read may be the one that limits the root.
  TimeFrame frame{1e100, {}};
  problems.attempt([&] {
    if (!problems.found().empty()) {
      frame.origin = read_origin(settings).value_or(*frame.origin);
    } else {
      frame = read_time_frame(config, tree, moving.for_scale(calibrations), data);
    }
  });
  std::ranges::copy(shift_bounds(tree, shifts), std::back_inserter(calibrations));
  const std::vector<TipAge>& fossils = context.shared<TipAgeInput>()->fossils;
  if (!fossils.empty() && !constraints.empty())
    problems.add(constraints[0].place +
                 ": constraints and ties are not available with dated tips; remove them");
  if (!problems.attempt([&] {
        written = std::make_shared<CalibratedTree>(tree, calibrations, frame.origin, frame.scale,
                                                   fossils);
      })) {
    written = stand_in_tree(tree);
  }
  config.settings().fill("age_scale", fmt::format("{}", written->time_scale()));
  // A resumed run has the scale that it began with.
  if (const double scale = config.settings()["age_scale"].number();
      scale != written->time_scale() && problems.found().empty()) {
    written = std::make_shared<CalibratedTree>(tree, calibrations, frame.origin, scale, fossils);
  }
  context.share(written);
  problems.attempt([&] {
    spec = std::make_shared<TreePriorSpec>(
        TreePriorSpec{written, context.build<RateModel>("tree_prior", settings, "birth_death"),
                      Construction::kConditioned, node_names, find_peaked_nodes(*written)});
    if (!problems.found().empty()) return;
    if (!shifts.empty())
      spec->rates = with_shifts(spec->rates, settings, *written, shifts, context);
    if (!constraints.empty())
      spec->constraints = std::make_shared<AgeConstraints>(*written, constraints, node_names);
    apply_construction(settings, context);
    if (spec->constraints && spec->calibrated != written)
      spec->constraints =
          std::make_shared<AgeConstraints>(*spec->calibrated, constraints, node_names);
    moving.apply(*spec);
  });
  // The range of the ages ends where the root's tail does. A tail this long falls like a power.
  constexpr double kEndless = 1e15;
  if (written->oldest_age() > kEndless * written->time_scale()) {
    context.warnings.emplace_back(
        "the root's calibration has so long a tail that the ages have no mean or sd; read their "
        "medians and intervals, or give the root a max");
  }
}

void TreePriorInput::apply_construction(const Settings& settings, Context& context) {
  const std::string construction = settings["construction"].text();
  if (construction == "joint" || construction == "mcmctree_c")
    spec->construction = Construction::kJoint;
  if (construction == "matched") {
    const RateModel& rates = spec->rates;
    for (const int i : rates.free_entries()) {
      settings.fail(fmt::format("the matched construction needs fixed rates; give {} a number",
                                rates.entries[i].spec.name));
    }
    spec->written = written;
    spec->calibrated = std::make_shared<CalibratedTree>(
        match_calibrations(*written, rates.make(rates.medians()), &clashes));
  }
  if (construction != "mcmctree_c") return;
  for (const char* key : {"origin", "shifts"}) {
    if (settings.has(key))
      settings[key].fail("has no place in the mcmctree_c construction; remove it");
  }
  lacks_process = spec->constraints && spec->constraints->has_ties();
  if (!lacks_process) {
    // With the root alone calibrated, it is the product, and the exact engine applies.
    spec->is_form_c = written->skeleton().size() > 1;
    return;
  }
  context.notes.emplace_back(
      "with tied nodes MCMCtree leaves out the birth-death process, and so does mcmctree_c: the "
      "prior is the calibrations alone, with the other ages uniform");
  spec->rates = RateModel::fixed(std::make_shared<const UniformAges>());
  spec->calibrated =
      std::make_shared<CalibratedTree>(written->tree(), written->calibrations(),
                                       distant_origin(*written, settings), written->time_scale());
}

}  // namespace stemcrown
