#pragma once

#include <memory>

#include "stemcrown/mcmc/registry.hpp"

/// The built-in moves. Each function returns null if the model has nothing for its move to do.
namespace stemcrown::moves {

std::unique_ptr<Move> subtree_redraw(Model& model);
std::unique_ptr<Move> joint_draw(Model& model);
std::unique_ptr<Move> empty_clade_redraw(Model& model);
std::unique_ptr<Move> node_age(Model& model);
std::unique_ptr<Move> node_slide(Model& model);
/// The same, mostly for the nodes that warm-up finds slowest, and only if the data have many gaps.
std::unique_ptr<Move> selected_node_slide(Model& model);
std::unique_ptr<Move> tied_ages(Model& model);
std::unique_ptr<Move> rank_redraw(Model& model);
std::unique_ptr<Move> subtree_scale(Model& model);
std::unique_ptr<Move> subtree_shift(Model& model);
std::unique_ptr<Move> time_scale(Model& model);
std::unique_ptr<Move> peak_jump(Model& model);
std::unique_ptr<Move> peak_crossing(Model& model);
std::unique_ptr<Move> root_rates(Model& model);
std::unique_ptr<Move> clock_parameters(Model& model);
std::unique_ptr<Move> inherited_rates(Model& model);
std::unique_ptr<Move> clock_scale(Model& model);
std::unique_ptr<Move> branch_sweep(Model& model);
std::unique_ptr<Move> parameters(Model& model);
std::unique_ptr<Move> character_rates(Model& model);
std::unique_ptr<Move> tree_rates_redraw(Model& model);
std::unique_ptr<Move> backbone_scale(Model& model);
std::unique_ptr<Move> fossil_ages(Model& model);
/// These need a free topology.
std::unique_ptr<Move> fossil_regraft(Model& model);
std::unique_ptr<Move> subtree_regraft(Model& model);
std::unique_ptr<Move> clade_jump(Model& model);
std::unique_ptr<Move> root_slide(Model& model);
std::unique_ptr<Move> topology_redraw(Model& model);
/// The chains of one analysis share a table, so these are makers of makers.
MoveMaker tree_rates();
MoveMaker hamiltonian();

/// Starts a relaxed clock's lengths near where the data put them, which small steps would take long
/// to reach. The ages stay as they were drawn.
void fit_lengths_to_data(Model& model);

void register_all(Registry& registry);

/// Adds the moves that suit the model, each at a frequency that falls with its cost.
Installer automatic();

}  // namespace stemcrown::moves
