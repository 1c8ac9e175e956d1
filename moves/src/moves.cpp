#include "stemcrown/moves/moves.hpp"

#include "stemcrown/mcmc/tempering.hpp"

#include "stemcrown/moves/common.hpp"
#include "stemcrown/priors/mixed_clock.hpp"
#include "topology/split_library.hpp"

namespace stemcrown::moves {

void register_all(Registry& registry) {
  const Option frequency{"frequency", Option::Type::kNumber, "Runs per round.", "1", {1e-6, 1e3}};
  // Where one of them would not be right, it has nothing to move.
  const auto add_made = [&](const char* name, std::function<MoveMaker()> make, const char* text) {
    registry.add({.kind = "move",
                  .name = name,
                  .description = text,
                  .options = {frequency},
                  .build = [make = std::move(make)](Settings&, Context&) { return make(); },
                  .supports_tied_ages = true,
                  .supports_free_topology = true,
                  .supports_dated_tips = true});
  };
  const auto add = [&](const char* name, std::unique_ptr<Move> (*make)(Model&), const char* text) {
    add_made(
        name, [make] { return MoveMaker(make); }, text);
  };
  add("subtree_redraw", subtree_redraw,
      "Draws a subtree's ages from their exact conditional prior, at fixed branch lengths.");
  add("joint_draw", joint_draw,
      "Draws every age at once, from its exact distribution given the branch lengths; under a "
      "strict clock, from one near to that given the rates.");
  add("empty_clade_redraw", empty_clade_redraw,
      "The same at fixed branch rates, for clades with no data.");
  add("node_age", node_age, "Moves each node between its neighbours, at fixed branch lengths.");
  add("node_slide", node_slide,
      "Slides each node along its branches, at fixed sums of their lengths.");
  add("tied_ages", tied_ages, "Moves each set of nodes that share an age, at fixed branch rates.");
  add("rank_redraw", rank_redraw,
      "Under form C, draws the order of the nodes and their ages anew: for runs without data.");
  add("subtree_scale", subtree_scale, "Scales the ages of each clade, at fixed branch lengths.");
  add("subtree_shift", subtree_shift,
      "Shifts each node, with its descendants in tow as far as a lognormal clock ties them to it.");
  add("time_scale", time_scale, "Scales all ages against the clock's rate.");
  add("peak_jump", peak_jump, "Carries a node between the peaks of its calibration.");
  add("peak_crossing", peak_crossing,
      "Carries a chain between the peaks of the posterior, which warm-up then looks for.");
  add("root_rates", root_rates, "Moves the ratio of the rates of the root's two branches.");
  add("clock_parameters", clock_parameters,
      "Moves a relaxed clock's rate and variance, at fixed branch rates.");
  add("inherited_rates", inherited_rates,
      "Moves a mixed clock's parameters and the root's age, and draws the nodes' rates anew.");
  add("clock_scale", clock_scale, "Moves the clock's rate and variance with the branch rates.");
  add("branch_sweep", branch_sweep,
      "Moves every branch length, and every age at fixed rates, in one pass over the data.");
  add("character_rates", character_rates,
      "Scales morphology's own clock, alone and against the gamma shape of Mkv.");
  add("parameters", parameters, "Moves the parameters that have no move of their own.");
  add("tree_rates_redraw", tree_rates_redraw,
      "Moves the tree prior's rates and draws all ages anew: for runs without data.");
  add("fossil_ages", fossil_ages,
      "Moves each fossil's age, and makes it a sampled ancestor or a tip again.");
  add("backbone_scale", backbone_scale,
      "Scales the tree of the tips with sequences against the clock's rate, among the fossils.");
  add("fossil_regraft", fossil_regraft,
      "Moves each fossil to another branch and age, as a sampled ancestor or as a tip.");
  add("subtree_regraft", subtree_regraft,
      "Moves each subtree to another branch and age, near or far, as parsimony suggests.");
  add("clade_jump", clade_jump,
      "Rearranges each clade in another of the ways that any chain saw in warm-up.");
  add("root_slide", root_slide,
      "Moves the root to a neighbouring branch, at fixed branch lengths.");
  add("topology_redraw", topology_redraw,
      "Draws the topology anew, and the ages of uncalibrated clades: for runs without data.");
  add_made("hamiltonian", hamiltonian,
           "Moves all ages and a relaxed clock at once, along the slope of the posterior.");
  add_made("tree_rates", tree_rates,
           "Moves the tree prior's rates, alone and against the time scale.");
}

Installer automatic() {
  return [rates = tree_rates(), path = hamiltonian()](Model& model) {
    const DatingModel dating(model);
    // Each with its part beside a leader: the Hamiltonian move, or the strict joint draw.
    std::vector<std::pair<MoveMaker, double>> makers;
    if (dating.ages_follow_prior) {
      makers = {{dating.prior->has_free_rates() ? tree_rates_redraw : subtree_redraw, 0},
                {clock_scale, 0},
                {parameters, 0}};
    } else if (dating.ages_follow_sampled_prior) {
      makers = {{rank_redraw, 0}, {topology_redraw, 0}, {subtree_regraft, 0},
                {peak_jump, 0},   {clock_scale, 0},     {parameters, 0}};
      if (dating.form_c == nullptr || dating.prior->spec().constraints) {
        makers.insert(
            makers.end(),
            {{node_age, 0}, {subtree_redraw, 0}, {subtree_scale, 0}, {time_scale, 0}, {rates, 0}});
      }
      // A draw that ignores a few constraints still obeys them often.
      if (dating.prior->spec().constraints && dating.form_c == nullptr)
        makers.emplace_back(tree_rates_redraw, 0);
    } else {
      makers = {{branch_sweep, 0.1},  {empty_clade_redraw, 0.05},
                {clock_scale, 0.04},  {parameters, 0},
                {rates, 0.25},        {time_scale, 0.02},
                {peak_jump, 0.04},    {tied_ages, 0.05},
                {subtree_regraft, 0}, {root_slide, 0}};
      makers.emplace_back(character_rates, 0.05);
      // Under a strict clock each of the others' proposals would need the whole likelihood.
      if (dating.has_strict_data()) {
        makers.emplace_back(joint_draw, 0);
      } else {
        makers.insert(
            makers.end(),
            {{subtree_redraw, 0.01},
             {node_age, 0.02},
             {subtree_scale, 0.01},
             {subtree_shift, 0.01},
             {root_rates, 0.01},
             {model.find<MixedClock>() != nullptr ? inherited_rates : clock_parameters, 0.05},
             {joint_draw, 0.2}});
        // On a small tree the other moves do as well for less, unless the likelihood is costly.
        constexpr int kFewestTips = 15;
        const auto has_sites = [](const auto* data) { return data->patterns() != nullptr; };
        const bool has_alignment = std::ranges::any_of(dating.partitions, has_sites);
        if (dating.tree().tip_count() >= kFewestTips || has_alignment)
          makers.insert(makers.end(), {{path, 0}, {selected_node_slide, 0.25}});
        if (has_alignment) makers.emplace_back(clade_jump, 0);
      }
    }
    if (!dating.ages_follow_prior) {
      makers.insert(makers.end(), {{fossil_regraft, 0}, {backbone_scale, 0}});
      if (dating.clock == nullptr) makers.emplace_back(fossil_ages, 0);
    }
    // For moves of equal worth, the best frequencies fall with the square root of the cost. A
    // round should hold a move that reaches every age.
    const std::size_t first = model.moves.size();
    double reference = kInfinity;
    for (const auto& [make, part] : makers) {
      std::unique_ptr<Move> move = make(model);
      if (!move) continue;
      const std::string& name = move->name();
      if (model.moves.size() == first || name == "node_age") reference = move->work();
      model.add_move(std::move(move), 1, true);
      model.moves.back().part = part;
    }
    for (auto& scheduled : std::span(model.moves).subspan(first)) {
      scheduled.frequency = std::min(1.0, std::sqrt(reference / scheduled.move->work()));
    }
    // A strict clock's moves are so thorough that whole rounds of them would be wasted.
    if (dating.has_strict_data() && dating.free_topology() == nullptr) {
      for (auto& scheduled : std::span(model.moves).subspan(first)) scheduled.frequency *= 0.35;
    }
    // Clades are the slowest to mix, and their chance comes only where lengths and ages suit them.
    for (auto& scheduled : std::span(model.moves).subspan(first)) {
      const std::string& name = scheduled.move->name();
      if (dating.free_topology() != nullptr && !dating.partitions.empty() &&
          (name == "subtree_regraft" || name == "branch_sweep"))
        scheduled.frequency = name == "branch_sweep" ? 0.5 : 1;
    }
    // Fossils make and break clades all the time, while the ages that they hold stay put.
    if (dating.free_topology() != nullptr && !dating.has_fossils()) {
      model.features = [&tree = dating.tree(),
                        keys = std::vector<CladeKey>()](auto& listed) mutable {
        find_clade_keys(tree, keys);
        listed.assign(keys.begin() + tree.tip_count(), keys.end());
      };
    }
    if (model.tempered_power && !dating.partitions.empty()) {
      const int groups = dating.relaxed == nullptr ? 0 : dating.relaxed->group_count();
      model.add_move(std::make_unique<Tempering>(
          model, groups == 0 ? dating.tree().tip_count() : groups * dating.tree().node_count()));
    }
    // The search for peaks sets its frequency.
    if (std::unique_ptr<Move> crossing = peak_crossing(model))
      model.add_move(std::move(crossing), 0);
  };
}

}  // namespace stemcrown::moves
