#include "stemcrown/core/matching.hpp"

#include <fmt/format.h>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/exact_prior.hpp"

namespace stemcrown {
namespace {

constexpr double kWorstCrossing = 1e-3;
// Each tail of a target loses this much mass, so that the weights are finite.
constexpr double kTrimmedTail = 1e-9;
constexpr double kFitTolerance = 1e-8;

// What the user wrote of one node of the skeleton.
struct Target {
  const Calibration* first = nullptr;
  double min = 0;
  double max = kInfinity;
  std::optional<AgeDistribution> distribution{};

  bool is_matched() const { return distribution && !distribution->fixed_age(); }
  std::string title() const {
    return first->place.empty() ? first->name : fmt::format("{} [{}]", first->name, first->place);
  }
};

std::vector<Target> targets_of(const CalibratedTree& written) {
  std::vector<Target> targets(written.skeleton().size());
  for (const Calibration& c : written.calibrations()) {
    Target& target = targets[written.skeleton_place(c.node)];
    target.min = std::max(target.min, c.lower());
    target.max = std::min(target.max, c.upper());
    if (target.first != nullptr) continue;
    target.first = &c;
    target.distribution = written.written_distribution(c.node);
  }
  return targets;
}

// Why the pair cannot both have their distributions; empty if they can.
std::string clash_of(const Target& older, const Target& younger) {
  if (!older.is_matched() && !younger.is_matched()) return {};
  // A one-sided bound is at its most helpful as a point at its far end.
  const auto law = [](const Target& target, double otherwise) {
    return target.is_matched() ? *target.distribution : AgeDistribution(otherwise);
  };
  const AgeDistribution above = law(older, older.max);
  const AgeDistribution below = law(younger, younger.min);
  if (const double crossing = cdf_excess(above, below); crossing > kWorstCrossing) {
    return fmt::format("at some age it is likelier, by {:.2g}, to be younger than that age",
                       crossing);
  }
  return cdf_excess(below, above) < kWorstCrossing ? "the two have the same distribution" : "";
}

void refuse_clashes(const CalibratedTree& written, const std::vector<Target>& targets) {
  constexpr std::size_t kMostClashes = 200;
  const auto& skeleton = written.skeleton();
  std::vector<std::string> problems;
  std::vector<int> above;
  for (int j = static_cast<int>(skeleton.size()) - 1; j >= 0 && problems.size() < kMostClashes;
       --j) {
    const Target& target = targets[j];
    if (target.first == nullptr) continue;
    while (!above.empty() &&
           !written.tree().contains(skeleton[above.back()].node, skeleton[j].node)) {
      above.pop_back();
    }
    if (target.is_matched() && written.origin() &&
        target.distribution->cdf(*written.origin()) < 1 - kWorstCrossing) {
      problems.push_back(
          fmt::format("{} cannot be matched: part of it is older than the origin; raise the origin",
                      target.title()));
    }
    for (const int a : above) {
      if (const std::string clash = clash_of(targets[a], target); !clash.empty()) {
        problems.push_back(fmt::format(
            "{} is an ancestor of {}, but {}, so they cannot both be matched; make the ancestor's "
            "calibration older, or use the conditioned construction",
            targets[a].title(), target.title(), clash));
      }
    }
    above.push_back(j);
  }
  if (!problems.empty()) throw InputError(std::move(problems));
}

// The tree with hard bounds in place of its targets. Nested ones never share an end.
CalibratedTree trimmed_tree(const CalibratedTree& written, const std::vector<Target>& targets) {
  const auto& skeleton = written.skeleton();
  const Tree& tree = written.tree();
  const auto margin = [&](std::size_t j) {
    const AgeDistribution& law = *targets[j].distribution;
    return std::max(kTrimmedTail * (law.quantile(0.75) - law.quantile(0.25)),
                    1e-11 * law.quantile(0.5));
  };
  std::vector<Calibration> bounds(skeleton.size());
  for (std::size_t j = 0; j < skeleton.size(); ++j) {
    Calibration& bound = bounds[j];
    bound.node = skeleton[j].node;
    if (skeleton[j].is_fixed()) bound.age = skeleton[j].lower;
    bound.min = skeleton[j].lower;
    for (const int child : tree.children(bound.node)) {
      if (written.skeleton_place(child) >= 0)
        bound.min = std::max(bound.min, bounds[written.skeleton_place(child)].min);
    }
    if (targets[j].is_matched()) {
      bound.min = std::max(bound.min + margin(j), targets[j].distribution->quantile(kTrimmedTail));
    }
  }
  for (std::size_t j = skeleton.size(); j-- > 0;) {
    Calibration& bound = bounds[j];
    bound.max = skeleton[j].upper;
    if (bound.node != tree.root())
      bound.max = std::min(bound.max, bounds[written.skeleton_place(tree.parent(bound.node))].max);
    if (targets[j].is_matched()) {
      bound.max =
          std::min(bound.max - margin(j), targets[j].distribution->quantile(1 - kTrimmedTail));
    }
  }
  return {tree, std::move(bounds), written.origin()};
}

}  // namespace

// Proportional fitting, one node at a time, depth first. With M_v the integral below a node and O_v
// the integral over all else, a node that has just been given its target g has
//     M_v' = g / O_v    and, for each child c,    -O_c' = g / M_c,
// so the weights themselves are needed only at the end.
class Matcher {
 public:
  Matcher(const CalibratedTree& written, const std::shared_ptr<const Diversification>& model)
      : written_(written),
        targets_(targets_of(written)),
        bounded_(checked_bounds()),
        prior_(bounded_, model, kFitTolerance),
        outside_(targets_.size()),
        has_target_(targets_.size()),
        probes_(targets_.size()),
        weights_(targets_.size()) {
    for (std::size_t j = 0; j < targets_.size(); ++j) {
      has_target_[j] = has_target_[j] || targets_[j].is_matched();
      if (has_target_[j] && j + 1 < targets_.size()) has_target_[parent_of(j)] = true;
    }
    outside_.back().extend(0, kInfinity, 0);
  }

  CalibratedTree fit() {
    // Where tails clash, the weights grow for ever while the marginals stand still.
    constexpr int kMostSweeps = 300;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      if (run_sweep(false) < 10 * kFitTolerance) break;
    }
    run_sweep(true);
    return bounded_.with_weights(std::move(weights_));
  }

 private:
  using SkeletonNode = CalibratedTree::SkeletonNode;
  using Probes = std::array<double, 5>;

  CalibratedTree checked_bounds() const {
    refuse_clashes(written_, targets_);
    return trimmed_tree(written_, targets_);
  }

  const SkeletonNode& skeleton_node(std::size_t j) const { return bounded_.skeleton()[j]; }
  std::size_t parent_of(std::size_t j) const {
    return bounded_.skeleton_place(bounded_.tree().parent(skeleton_node(j).node));
  }

  Product target_of(std::size_t j) const {
    Product product;
    if (const auto& weight = written_.skeleton()[j].weight) product.multiply(*weight);
    return product;
  }

  // Returns the greatest change in the shape of any M.
  double run_sweep(bool keep_weights) {
    double change = 0;
    std::vector<std::size_t> open;
    const auto leave_until = [&](int node) {
      while (!open.empty() && (node == kNoNode ||
                               !bounded_.tree().contains(skeleton_node(open.back()).node, node))) {
        change = std::max(change, leave(open.back(), keep_weights));
        open.pop_back();
      }
    };
    for (std::size_t j = targets_.size(); j-- > 0;) {
      if (!has_target_[j]) continue;
      leave_until(skeleton_node(j).node);
      if (!open.empty()) enter(j);
      open.push_back(j);
    }
    leave_until(kNoNode);
    return change;
  }

  void enter(std::size_t j) {
    const std::size_t p = parent_of(j);
    const SkeletonNode& parent = skeleton_node(p);
    if (parent.is_fixed()) {
      outside_[j] = {};
      outside_[j].extend(0, parent.upper, 0);
      return;
    }
    Product integrand = targets_[p].is_matched() ? target_of(p) : prior_.integrand(parent.node);
    if (!targets_[p].is_matched()) integrand.multiply(outside_[p]);
    prior_.multiply_by_subtree(integrand, skeleton_node(j).node, -1);
    LogCurve outside = cumulate_from_above(integrand, parent.lower, parent.upper, kFitTolerance);
    outside.coarsen(kFitTolerance);
    outside_[j] = std::move(outside);
  }

  double leave(std::size_t j, bool keep_weight) {
    const SkeletonNode& fitted = skeleton_node(j);
    if (!targets_[j].is_matched()) {
      prior_.log_below_[j] = prior_.integrate(j);
      return 0;
    }
    Product integrand = target_of(j);
    integrand.multiply(outside_[j], -1);
    LogCurve& below = prior_.log_below_[j] =
        cumulate(integrand, fitted.lower, fitted.upper, kFitTolerance);
    below.coarsen(kFitTolerance);
    if (keep_weight) {
      integrand.divide(prior_.integrand(fitted.node));
      weights_[j] = tabulate(integrand, fitted.lower, fitted.upper, kFitTolerance);
    }
    const AgeDistribution& law = *targets_[j].distribution;
    const Probes levels{0.02, 0.2, 0.8, 0.98, 0.5};
    Probes probes{};
    double change = 0;
    for (std::size_t i = 0; i < probes.size(); ++i) probes[i] = below.at(law.quantile(levels[i]));
    for (std::size_t i = 0; i < probes.size(); ++i) {
      probes[i] -= probes.back();
      change = std::max(change, std::abs(probes[i] - probes_[j][i]));
    }
    probes_[j] = probes;
    return change;
  }

  const CalibratedTree& written_;
  std::vector<Target> targets_;
  CalibratedTree bounded_;
  ExactPrior prior_;
  // These are by place in the skeleton, which both trees share.
  std::vector<LogCurve> outside_;
  std::vector<bool> has_target_;  // At or below the node.
  std::vector<Probes> probes_;
  std::vector<std::optional<LogCurve>> weights_;
};

CalibratedTree match_calibrations(const CalibratedTree& written,
                                  const std::shared_ptr<const Diversification>& model) {
  return Matcher(written, model).fit();
}

}  // namespace stemcrown
