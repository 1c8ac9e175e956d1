#include "stemcrown/shifts/scan.hpp"

#include <numeric>

#include "shifts/shared_passes.hpp"
#include "stemcrown/core/marginals.hpp"
#include "stemcrown/shifts/polytomies.hpp"
#include "stemcrown/simulation/shifted_trees.hpp"

namespace stemcrown {
namespace {

CalibratedTree with_calibrations_of(const CalibratedTree& old, Tree tree,
                                    std::span<const int> new_node) {
  std::vector<Calibration> calibrations = old.calibrations();
  for (Calibration& c : calibrations) c.node = new_node[c.node];
  return {std::move(tree), std::move(calibrations), old.origin()};
}

}  // namespace

ShiftScan::ShiftScan(DatedTree dated, double origin, RateFamily family,
                     std::vector<TestedClade> clades)
    : family_(family),
      clades_(std::move(clades)),
      tests_all_(clades_.empty()),
      is_arbitrary_(nodes_without_stems(dated)),
      dated_(std::move(dated)),
      origin_(origin) {
  dated_test_.emplace(dated_->tree, origin, family, is_arbitrary_);
  list_clades(is_arbitrary_);
  for (TestedClade& clade : clades_) {
    if (!clade.age)
      clade.age = (dated_->ages[clade.node] + dated_->ages[tree().parent(clade.node)]) / 2;
  }
}

ShiftScan::ShiftScan(CalibratedTree calibrated, RateFamily family, std::vector<TestedClade> clades,
                     const std::vector<bool>& is_arbitrary)
    : ShiftScan(std::move(calibrated), family, std::move(clades), is_arbitrary, {}) {
  null_prior_.emplace(*calibrated_,
                      std::make_shared<BirthDeath>(undated_test_->chart().process(typical_)));
}

ShiftScan::ShiftScan(CalibratedTree calibrated, RateFamily family, std::vector<TestedClade> clades,
                     const std::vector<bool>& is_arbitrary, std::vector<double> typical)
    : family_(family),
      clades_(std::move(clades)),
      tests_all_(clades_.empty()),
      typical_(std::move(typical)) {
  if (std::find(is_arbitrary.begin(), is_arbitrary.end(), true) == is_arbitrary.end()) {
    is_arbitrary_.resize(calibrated.tree().node_count());
    node_of_.resize(is_arbitrary_.size());
    std::iota(node_of_.begin(), node_of_.end(), 0);
    calibrated_.emplace(std::move(calibrated));
  } else {
    EvenSplit split = split_evenly(calibrated.tree(), is_arbitrary);
    is_arbitrary_ = std::move(split.is_arbitrary);
    node_of_ = std::move(split.node_of);
    calibrated_.emplace(with_calibrations_of(calibrated, std::move(split.tree), node_of_));
  }
  undated_test_.emplace(*calibrated_, family);
  if (typical_.empty()) typical_ = undated_test_->fit_null();
  std::vector<double> shift_ages;
  for (const TestedClade& clade : clades_) {
    if (clade.age) shift_ages.push_back(*clade.age);
  }
  passes_ = std::make_unique<SharedPasses>(*undated_test_, typical_, std::move(shift_ages));
  list_clades(is_arbitrary);
}

ShiftScan::~ShiftScan() = default;

void ShiftScan::list_clades(const std::vector<bool>& is_arbitrary) {
  for (int v = tree().tip_count(); v < tree().root() && tests_all_; ++v) {
    if (is_arbitrary.empty() || !is_arbitrary[v]) clades_.push_back({v});
  }
}

std::vector<double> ShiftScan::median_ages() const {
  std::vector<double> own(node_of_.size());
  for_each_marginal(null_prior_.value(), Nodes::kAll, [&](int v, const AgeDistribution& marginal) {
    own[v] = marginal.quantile(0.5);
  });
  std::vector<double> ages(own.size());
  std::ranges::transform(node_of_, ages.begin(), [&](int v) { return own[v]; });
  return ages;
}

ShiftFit ShiftScan::fit(const TestedClade& clade) const {
  return dated_ ? dated_test_->fit(clade.node, clade.age.value())
                : passes_->fit(node_of_[clade.node], clade.age);
}

double ShiftScan::largest(const Pulse& pulse) const {
  std::vector<std::pair<double, const TestedClade*>> hopes;
  SharedPasses::Descents descents;
  for (const TestedClade& clade : clades_) {
    pulse();
    hopes.emplace_back(
        dated_ ? kInfinity : passes_->hope(node_of_[clade.node], clade.age, descents), &clade);
  }
  std::ranges::sort(hopes, std::greater());
  double most = 0;
  for (const auto& [hope, clade] : hopes) {
    if (hope < most) break;
    pulse();
    most = std::fmax(most, log_ratio(*clade));
  }
  return most;
}

// For each listed clade, a random one that could have been listed in its place.
std::vector<TestedClade> ShiftScan::counterparts(const DatedTree& random, Rng& rng) const {
  const std::vector<bool> is_arbitrary = nodes_without_stems(random);
  std::vector<TestedClade> picked;
  for (std::size_t i = 0; i < clades_.size() && !tests_all_; ++i) {
    const auto [node, age] = clades_[i];
    std::vector<int> alike;
    for (int v = tree().is_tip(node) ? 0 : tree().tip_count(); v < tree().root(); ++v) {
      if (is_arbitrary[v]) continue;
      if (!age || (random.ages[v] <= *age && *age <= random.ages[random.tree.parent(v)]))
        alike.push_back(v);
    }
    picked.push_back(
        {alike.empty() ? 0 : alike[draw_index(rng, static_cast<int>(alike.size()))], age});
  }
  return picked;
}

double ShiftScan::simulate_largest(Rng& rng, const Pulse& pulse) const {
  const std::vector<double> ages = dated_ ? dated_->ages : null_prior_->draw(rng);
  // In order of age, so that the result does not depend on the order of children.
  const std::vector<int> children = child_counts(tree(), is_arbitrary_);
  std::vector<int> nodes;
  for (int v = tree().tip_count(); v <= tree().root(); ++v) {
    if (!is_arbitrary_[v]) nodes.push_back(v);
  }
  std::ranges::stable_sort(nodes, {}, [&](int v) { return std::pair(ages[v], children[v]); });
  std::vector<double> sorted(nodes.size());
  std::ranges::transform(nodes, sorted.begin(), [&](int v) { return ages[v]; });
  std::vector<int> counts(nodes.size());
  std::ranges::transform(nodes, counts.begin(), [&](int v) { return children[v]; });
  std::vector<int> image;
  DatedTree random = std::ranges::max(counts) == 2
                         ? reshuffle_tree(sorted, rng, &image)
                         : reshuffle_polytomies(sorted, counts, rng, image);
  std::vector<TestedClade> clades = counterparts(random, rng);
  if (dated_)
    return ShiftScan(std::move(random), origin_, family_, std::move(clades)).largest(pulse);

  std::vector<int> new_node(ages.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) new_node[nodes[i]] = image[i];
  const std::vector<bool> is_arbitrary = nodes_without_stems(random);
  return ShiftScan(with_calibrations_of(*calibrated_, std::move(random.tree), new_node), family_,
                   std::move(clades), is_arbitrary, typical_)
      .largest(pulse);
}

double scan_p_value(double log_ratio, std::span<const double> simulated) {
  if (simulated.empty() || std::isnan(log_ratio)) return std::numeric_limits<double>::quiet_NaN();
  // Small trees have few shapes, so there are ties, which the optimiser's error must not break.
  constexpr double kTie = 1e-4;
  const auto as_large = simulated.end() - std::ranges::lower_bound(simulated, log_ratio - kTie);
  return (1.0 + static_cast<double>(as_large)) / (1.0 + static_cast<double>(simulated.size()));
}

}  // namespace stemcrown
