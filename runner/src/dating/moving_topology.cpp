#include "dating/moving_topology.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "inputs/topology_input.hpp"

namespace stemcrown {
namespace {

void check_settings(const Settings& settings, Problems& problems) {
  const auto refuse = [&](const Settings& what, const std::string& subject = "") {
    problems.attempt([&] { what.fail(subject + remedy_for_moving_topology(settings)); });
  };
  Settings prior = settings["tree_prior"];
  prior.fill("construction", R"("joint")");
  if (!prior.says("construction", "joint"))
    refuse(prior["construction"], "every construction other than \"joint\" ");
  if (prior.has("shifts")) refuse(prior["shifts"]);
  for (const Settings& entry : settings["data"].items()) {
    if (!entry.is_object()) continue;
    for (const char* key : {"lengths", "hessian"}) {
      if (entry.has(key)) refuse(entry[key]);
    }
    if (entry.has("approximate") && entry["approximate"].json() == true)
      refuse(entry["approximate"]);
  }
}

}  // namespace

MovingTopology::MovingTopology(Config& config, const TreeInput& input,
                               std::vector<Calibration> named,
                               std::vector<Calibration>& calibrations,
                               std::span<const AgeConstraint> constraints, Problems& problems)
    : tree_(input.tree()) {
  const int count = tree_.node_count();
  std::vector<bool> is_kept = input.kept_clades(config);
  for (const Calibration& c : named) is_kept[c.node % count] = true;
  for (const AgeConstraint& c : constraints) is_kept[c.older] = is_kept[c.younger] = true;
  KeptClades clades(tree_, std::move(is_kept));
  if (!clades.are_all()) {
    topology = std::make_shared<FreeTopology>(FreeTopology{std::move(clades)});
    check_settings(config.settings(), problems);
  }
  std::map<int, int> stems;  // From the input's numbers to the topology's.
  std::vector<std::string> stem_names;
  for (std::vector<Calibration>* list : {&named, &calibrations}) {
    for (Calibration& c : *list) {
      if (!input.is_stem(c.node)) continue;
      if (!topology) {
        c.node = tree_.parent(c.node - count);
        continue;
      }
      const auto [stem, is_new] = stems.try_emplace(c.node, count + stems.size());
      if (is_new) topology->stems.push_back({c.node - count});
      if (is_new) stem_names.push_back(c.name);
      c.node = stem->second;
      if (list == &named) continue;
      topology->stems[c.node - count].calibrations.push_back(c);
      if (!(c.lower() < c.upper())) {
        problems.add(c.place +
                     ": a stem whose sister may change cannot have a fixed age; give it a range");
      }
    }
    std::erase_if(*list, [&](const Calibration& c) { return c.node >= count; });
  }
  node_names = input.node_names(named);
  for (std::string& name : stem_names) {
    while (std::ranges::count(node_names, name) > 0) name += "_stem";
    node_names.push_back(name);
  }
}

std::vector<Calibration> MovingTopology::for_scale(std::vector<Calibration> calibrations) const {
  if (!topology || std::ranges::any_of(calibrations, &Calibration::has_finite_mass))
    return calibrations;
  for (const auto& [below, own] : topology->stems) {
    const auto found = std::ranges::find_if(own, &Calibration::has_finite_mass);
    if (found == own.end()) continue;
    int v = tree_.is_tip(below) ? tree_.parent(below) : below;
    if (v == tree_.root()) v = tree_.sibling(below);
    calibrations.assign(1, *found);
    calibrations[0].node = v;
  }
  return calibrations;
}

void MovingTopology::apply(TreePriorSpec& spec) const {
  if (!topology) return;
  spec.topology = topology;
  spec.calibrated =
      std::make_shared<CalibratedTree>(spec.calibrated->for_any_topology(topology->clades));
  if (spec.constraints)
    spec.constraints =
        std::make_shared<AgeConstraints>(spec.constraints->for_any_topology(topology->clades));
}

}  // namespace stemcrown
