#include "stemcrown/core/dating_prior.hpp"

#include <fmt/format.h>

#include <mutex>

#include "stemcrown/core/marginals.hpp"

namespace stemcrown {

struct DatingPrior::Topology {
  CalibratedTree calibrated;
  std::vector<int> tree_numbers;    // By the caller's number.
  std::vector<int> caller_numbers;  // By the tree's number.
};

// The joint density and uncalibrated subtrees need no tables, so they wait until first use.
struct DatingPrior::Tables {
  explicit Tables(std::shared_ptr<const Diversification> given) : process(std::move(given)) {
    if (!process) throw InputError("a prior needs a process, such as BirthDeath");
  }

  const ExactPrior& exact(const CalibratedTree& calibrated) {
    const std::lock_guard lock(mutex);
    if (!built) built = std::make_unique<ExactPrior>(calibrated, process);
    return *built;
  }

  std::shared_ptr<const Diversification> process;
  std::mutex mutex;
  std::unique_ptr<const ExactPrior> built;
};

DatingPrior::DatingPrior(std::span<const int> parents, std::vector<Calibration> calibrations,
                         std::shared_ptr<const Diversification> process,
                         std::optional<double> origin)
    : tables_(std::make_shared<Tables>(std::move(process))) {
  std::vector<int> tree_numbers;
  Tree tree(parents, &tree_numbers);
  std::vector<int> caller_numbers(tree_numbers.size());
  for (int v = 0; v < tree.node_count(); ++v) caller_numbers[tree_numbers[v]] = v;
  for (Calibration& c : calibrations) {
    if (c.node < 0 || c.node >= tree.node_count() || tree.is_tip(tree_numbers[c.node])) {
      throw InputError(fmt::format("a calibration is on {}, which is no internal node", c.node));
    }
    if (c.name.empty()) c.name = fmt::format("node {}", c.node);
    c.node = tree_numbers[c.node];
  }
  topology_ = std::make_shared<const Topology>(
      Topology{CalibratedTree(std::move(tree), std::move(calibrations), origin),
               std::move(tree_numbers), std::move(caller_numbers)});
}

DatingPrior DatingPrior::with_process(std::shared_ptr<const Diversification> process) const {
  DatingPrior copy = *this;
  copy.tables_ = std::make_shared<Tables>(std::move(process));
  return copy;
}

int DatingPrior::node_count() const { return topology_->calibrated.tree().node_count(); }

void DatingPrior::check_size(std::size_t size) const {
  if (size == topology_->tree_numbers.size()) return;
  throw InputError(fmt::format("there are {} ages for {} nodes", size, node_count()));
}

std::vector<double> DatingPrior::to_tree_order(std::span<const double> ages) const {
  check_size(ages.size());
  std::vector<double> ordered(ages.size());
  for (int v = topology_->calibrated.tree().tip_count(); v < node_count(); ++v) {
    ordered[v] = ages[topology_->caller_numbers[v]];
  }
  return ordered;
}

double DatingPrior::log_density(std::span<const double> ages) const {
  return tables_->exact(topology_->calibrated).log_density(to_tree_order(ages));
}

double DatingPrior::log_joint_density(std::span<const double> ages) const {
  const CalibratedTree& calibrated = topology_->calibrated;
  return log_subtree_terms(calibrated, *tables_->process, calibrated.tree().root(),
                           to_tree_order(ages)) +
         joint_normaliser(calibrated, *tables_->process);
}

double DatingPrior::log_probability() const {
  if (!topology_->calibrated.origin()) throw InputError("a probability needs an origin");
  return tables_->exact(topology_->calibrated).log_probability();
}

std::vector<AgeDistribution> DatingPrior::marginals() const {
  std::vector<AgeDistribution> found(node_count(), AgeDistribution(0.0));
  for_each_marginal(tables_->exact(topology_->calibrated), Nodes::kAll,
                    [&](int v, const AgeDistribution& marginal) {
                      found[topology_->caller_numbers[v]] = marginal;
                    });
  return found;
}

std::vector<double> DatingPrior::draw(const UniformSource& uniform) const {
  std::vector<double> drawn(node_count());
  tables_->exact(topology_->calibrated).redraw(node_count() - 1, drawn, uniform);
  std::vector<double> ages(node_count());
  for (int v = 0; v < node_count(); ++v) ages[topology_->caller_numbers[v]] = drawn[v];
  return ages;
}

double DatingPrior::propose(int node, std::span<double> ages, const UniformSource& uniform) const {
  check_size(ages.size());
  const auto& [calibrated, tree_numbers, caller_numbers] = *topology_;
  const Tree& tree = calibrated.tree();
  if (node < 0 || node >= node_count() || tree.is_tip(tree_numbers[node])) {
    throw InputError(fmt::format("{} is no internal node, so it has no ages to propose", node));
  }
  // Only the subtree's entries are set, so that a small one costs little in a large tree.
  const auto storage = std::make_unique_for_overwrite<double[]>(ages.size());
  const std::span<double> scratch(storage.get(), ages.size());
  const int v = tree_numbers[node];
  std::ranges::fill(scratch.subspan(tree.first_tip(v), tree.tips_below(v)), 0);
  for (int w = tree.first_internal(v); w <= v; ++w) scratch[w] = ages[caller_numbers[w]];
  if (v != tree.root()) scratch[tree.parent(v)] = ages[caller_numbers[tree.parent(v)]];

  const Diversification& process = *tables_->process;
  const double before = log_subtree_terms(calibrated, process, v, scratch);
  if (!(before > -kInfinity)) return -kInfinity;
  if (calibrated.skeleton_place(v) < 0) {
    redraw_uncalibrated(tree, process, v, scratch, uniform);
  } else {
    tables_->exact(calibrated).redraw(v, scratch, uniform);
  }
  const double after = log_subtree_terms(calibrated, process, v, scratch);
  if (!(after > -kInfinity)) return -kInfinity;
  for (int w = tree.first_internal(v); w <= v; ++w) ages[caller_numbers[w]] = scratch[w];
  return before - after;
}

}  // namespace stemcrown
