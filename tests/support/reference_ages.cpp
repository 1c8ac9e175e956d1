#include "support/reference_ages.hpp"

#include <stdexcept>

namespace stemcrown::test {
namespace {

bool passes_with(double log_chance, Rng& rng) {
  if (log_chance > 0) throw std::logic_error("a bound of the rejection sampler is too low");
  return -log_chance < draw_exponential(rng);
}

}  // namespace

ReferenceAges::ReferenceAges(const CalibratedTree& calibrated)
    : calibrated_(calibrated), nodes_(calibrated.tree().node_count()) {
  for (const Calibration& calibration : calibrated.calibrations()) {
    Node& node = nodes_[calibration.node];
    node.calibration = calibration;
    if (!calibration.density) continue;
    node.log_peak = -kInfinity;
    for (int percent = 1; percent < 100; ++percent) {
      const double age = calibration.density->quantile(percent / 100.0);
      node.log_peak = std::max(node.log_peak, calibration.density->log_pdf(age) + 0.1);
    }
  }
}

double ReferenceAges::draw_root(Rng& rng) const {
  const Calibration& root = nodes_.back().calibration;
  const double p = draw_uniform(rng);
  if (root.age) return *root.age;
  return root.density ? root.density->quantile(p) : root.min + p * (root.max - root.min);
}

double ReferenceAges::log_chance(int v, double age) const {
  const auto& [calibration, log_peak] = nodes_[v];
  if (calibration.density) return calibration.density->log_pdf(age) - log_peak;
  return age > calibration.min && age < calibration.max ? 0 : -kInfinity;
}

// Given the age s above it, the top of m internal nodes has the distribution (F(age) / F(s))^m.
std::optional<std::vector<double>> ReferenceAges::attempt(const Diversification& model, bool joint,
                                                          Rng& rng) const {
  const Tree& tree = calibrated_.tree();
  std::vector<double> ages(tree.node_count());
  int v = tree.root();
  if (!calibrated_.origin()) ages[v--] = draw_root(rng);
  for (; v >= tree.tip_count(); --v) {
    const double above = v == tree.root() ? *calibrated_.origin() : ages[tree.parent(v)];
    const int nodes = tree.tips_below(v) - 1;
    const double log_top = model.log_cumulative(above);
    const std::optional<double> fixed = nodes_[v].calibration.age;
    ages[v] = fixed ? *fixed : model.age_at(log_top - draw_exponential(rng) / nodes);
    if (ages[v] >= above) return std::nullopt;
    double chance = log_chance(v, ages[v]);
    if (fixed) {
      // The density there. Its factor f / F is under 1 / age wherever f falls.
      const double log_here = model.log_cumulative(*fixed);
      chance = nodes * (log_here - log_top);
      if (joint) chance += model.log_density(*fixed) - log_here + std::log(*fixed);
    }
    if (!passes_with(chance, rng)) return std::nullopt;
  }
  return ages;
}

}  // namespace stemcrown::test
