#include "shifts/sample_scans.hpp"

#include <fmt/format.h>

#include "shifts/level_ages.hpp"
#include "stemcrown/shifts/polytomies.hpp"

namespace stemcrown {
namespace {

// A tree's numbers are its largest ratio, and then these for each central clade.
enum SampleField { kLogRatio, kNetInside, kNetOutside, kSampleFields };

Summary summarise_known(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return summarise(std::array{std::span<const double>(values)});
}

std::vector<double> p_values_of(std::vector<double> ratios, std::span<const double> simulated) {
  for (double& ratio : ratios) ratio = scan_p_value(ratio, simulated);
  return ratios;
}

}  // namespace

SampleScans::SampleScans(const TreeSample& sample, const ShiftScan& central,
                         const std::vector<TestedClade>& listed, RateFamily family,
                         std::optional<double> origin)
    : sample_(sample) {
  for (const TestedClade& clade : central.clades()) nodes_.push_back(clade.node);
  for (const SampledTree& sampled : sample.trees()) {
    DatedTree dated{sampled.tree, read_ages(sampled)};
    const double root_age = dated.ages.back();
    if (origin.value_or(kInfinity) < root_age * (1 - 1e-6)) {
      throw InputError(fmt::format(
          "{}: this tree's root, at {:.6g}, is older than tree_prior.origin; raise or remove that",
          sampled.place, root_age));
    }
    const std::vector<bool> is_arbitrary = nodes_without_stems(dated);
    OneTree one;
    std::vector<TestedClade> clades;
    for (int i = 0; i < std::ssize(listed); ++i) {
      const int v = sampled.node_of[listed[i].node];
      const std::optional<double> age = listed[i].age;
      if (v == kNoNode || is_arbitrary[v] ||
          (age && (*age < dated.ages[v] || *age > dated.ages[dated.tree.parent(v)])))
        continue;
      clades.push_back({v, age});
      one.central_index.push_back(i);
    }
    if (clades.empty() && !listed.empty()) continue;
    one.scan = std::make_unique<ShiftScan>(std::move(dated), origin.value_or(root_age), family,
                                           std::move(clades));
    if (listed.empty()) {
      std::vector<int> index(is_arbitrary.size(), -1);
      for (int i = 0; i < std::ssize(nodes_); ++i) {
        if (const int v = sampled.node_of[nodes_[i]]; v != kNoNode) index[v] = i;
      }
      for (const TestedClade& clade : one.scan->clades())
        one.central_index.push_back(index[clade.node]);
    }
    scans_.push_back(std::move(one));
  }
}

std::vector<double> SampleScans::fit(std::size_t tree, const Pulse& pulse) const {
  const auto& [scan, central_index] = scans_[tree];
  std::vector<double> numbers(1 + kSampleFields * nodes_.size(), std::nan(""));
  for (std::size_t i = 0; i < central_index.size(); ++i) {
    pulse();
    const auto [log_ratio, outside, inside] = scan->fit(scan->clades()[i]);
    numbers[0] = std::fmax(numbers[0], log_ratio);
    if (central_index[i] < 0) continue;
    const auto own = std::span(numbers).subspan(1 + kSampleFields * central_index[i]);
    own[kLogRatio] = log_ratio;
    own[kNetInside] = inside.birth - inside.death;
    own[kNetOutside] = outside.birth - outside.death;
  }
  return numbers;
}

double SampleScans::simulate_largest(std::size_t simulation, Rng& rng, const Pulse& pulse) const {
  return scans_[simulation % scans_.size()].scan->simulate_largest(rng, pulse);
}

std::optional<ShiftsOverTrees> SampleScans::combine(std::span<const double> fits,
                                                    std::span<const double> simulated) const {
  const std::size_t width = 1 + kSampleFields * nodes_.size();
  if (fits.size() < width * scans_.size()) return std::nullopt;
  const auto column = [&](std::size_t first) {
    std::vector<double> values;
    for (std::size_t i = first; i < fits.size(); i += width) values.push_back(fits[i]);
    return values;
  };
  const auto share_up_to = [&](const std::vector<double>& values, double most) {
    const auto count = std::ranges::count_if(values, [&](double value) { return value <= most; });
    return static_cast<double>(count) / static_cast<double>(sample_.trees().size());
  };
  const auto significant = [&](const std::vector<double>& p_values) {
    return simulated.empty() && !scans_.empty() ? std::nan("")
                                                : share_up_to(p_values, kSignificantShift);
  };
  const std::vector<double> best = p_values_of(column(0), simulated);
  ShiftsOverTrees found{sample_.trees().size(), significant(best), summarise_known(best),
                        simulated.size()};
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const std::size_t first = 1 + kSampleFields * i;
    const std::vector<double> ratios = column(first + kLogRatio);
    const std::vector<double> p_values = p_values_of(ratios, simulated);
    found.clades.push_back({sample_.share(nodes_[i]), share_up_to(ratios, kInfinity),
                            significant(p_values), summarise_known(ratios),
                            summarise_known(p_values), summarise_known(column(first + kNetInside)),
                            summarise_known(column(first + kNetOutside))});
  }
  return found;
}

}  // namespace stemcrown
