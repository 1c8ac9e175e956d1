#include "comparing/matched_clades.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <numbers>
#include <unordered_map>
#include <unordered_set>

#include "inputs/data_digest.hpp"
#include "stemcrown/core/time_unit.hpp"

namespace stemcrown {
namespace {

using Dependence = MatchedClade::Dependence;

// An age of a run, times the factor and plus the offset, is on the common scale.
struct Rescaling {
  double factor = 1;
  double offset = 0;

  Summary operator()(Summary age) const {
    age.sd *= factor;
    for (double* value :
         {&age.mean, &age.median, &age.q025, &age.q975, &age.hpd_low, &age.hpd_high})
      *value = *value * factor + offset;
    return age;
  }
};

Rescaling rescaling_of(const FinishedRun& run, const MatchedClades& common, Listener& listener) {
  Rescaling rescaling;
  const std::optional<double> years = years_in(common.time_unit);
  if (const auto own = years_in(run.time_unit); own && years) {
    rescaling.factor = *own / *years;
  } else if (run.time_unit.empty() && !common.time_unit.empty()) {
    listener.warn(fmt::format("{} has no time_unit, so its ages are taken to be in {}", run.name,
                              common.time_unit));
  } else if (!boost::iequals(run.time_unit, common.time_unit)) {
    throw InputError(fmt::format(
        R"({}: its time_unit, "{}", cannot be converted to "{}"; compare runs in units of years, or in one unit)",
        run.folder.string(), run.time_unit, common.time_unit));
  }
  if (run.latest_date)
    rescaling.offset = (*common.latest_date - *run.latest_date) / years.value_or(1);
  return rescaling;
}

bool is_given_name(const std::string& name) {
  return name != "root" && name.find('+') == std::string::npos;
}

// Of Monte Carlo errors, the most that chance gives any of so many differences in 1 case of 20. The
// errors are themselves rough, so it is at least 3.
double errors_by_chance(std::size_t differences) {
  return std::max(
      3.0, std::numbers::sqrt2 * boost::math::erfc_inv(0.05 / std::max<double>(1, differences)));
}

void judge_dependence(MatchedClade& clade, double by_chance) {
  constexpr double kStrongShift = 0.25;  // About one posterior sd.
  for (int i = 0; i < std::ssize(clade.nodes); ++i) {
    for (int j = 0; j < i && clade.nodes[i]; ++j) {
      if (!clade.nodes[j]) continue;
      const Summary& a = clade.nodes[i]->age;
      const Summary& b = clade.nodes[j]->age;
      double shift = std::abs(a.median - b.median);
      if (shift < 1e-9 * a.median) shift = 0;  // Units round a fixed age.
      const auto over = [&](double size) { return shift > 0 ? shift / size : 0; };
      const double errors = over(
          std::hypot(median_error(a, clade.nodes[i]->ess), median_error(b, clade.nodes[j]->ess)));
      const double widths = over((a.hpd_high - a.hpd_low + b.hpd_high - b.hpd_low) / 2);
      const Dependence dependence = errors <= by_chance     ? Dependence::kNone
                                    : widths < kStrongShift ? Dependence::kSlight
                                                            : Dependence::kStrong;
      if (std::pair(dependence, -widths) >= std::pair(clade.dependence, -clade.in_widths)) continue;
      clade.dependence = dependence;
      clade.younger = a.median < b.median ? i : j;
      clade.older = i + j - clade.younger;
      clade.shift = shift;
      clade.in_errors = errors;
      clade.in_widths = widths;
    }
  }
}

class CladeMatcher {
 public:
  CladeMatcher(std::span<const FinishedRun> runs, MatchedClades& made) : runs_(runs), made_(made) {
    for (const FinishedRun& run : runs) {
      for (const std::string& tip : run.tips) ++runs_with_[tip];
    }
    made.shared_tips = static_cast<int>(
        std::ranges::count_if(runs[0].tips, [&](const auto& tip) { return is_shared(tip); }));
    made.has_other_tips = made.shared_tips < std::ssize(runs_with_);
  }

  void add(std::size_t index, const Rescaling& rescale) {
    const FinishedRun& run = runs_[index];
    const Tree& tree = *run.tree;
    std::vector<Below> below(tree.node_count());
    for (const int tip : tree.tips(tree.root())) {
      if (is_shared(run.tips[tip])) below[tip] = {digest_of(run.tips[tip]), 1, tip};
    }
    for (const int v : tree.internal_nodes()) {
      const Below& left = below[tree.left(v)];
      const Below& right = below[tree.right(v)];
      below[v] = {left.digest + right.digest, left.count + right.count,
                  left.count > 0 ? left.first : right.first};
      const FinishedRun::Node& node = run.nodes[v - tree.tip_count()];
      // Otherwise it is no common ancestor of shared tips, or no clade that anyone believes in.
      if (left.count == 0 || right.count == 0 || node.is_arbitrary) continue;
      const auto [place, is_new] = places_.try_emplace(below[v].digest, made_.clades.size());
      if (is_new) {
        made_.clades.push_back(
            {node.name,
             made_.has_other_tips ? std::array{run.tips[left.first], run.tips[right.first]}
                                  : node.taxa,
             below[v].count, std::vector<std::optional<FinishedRun::Node>>(runs_.size())});
      }
      MatchedClade& clade = made_.clades[place->second];
      if (!is_given_name(clade.name) && clade.name != "root" && is_given_name(node.name))
        clade.name = node.name;
      clade.nodes[index].emplace(node).age = rescale(node.age);
    }
  }

 private:
  // The shared tips below a node.
  struct Below {
    std::uint64_t digest = 0;
    int count = 0;
    int first = kNoNode;
  };

  bool is_shared(const std::string& tip) const { return runs_with_.at(tip) == runs_.size(); }

  std::span<const FinishedRun> runs_;
  MatchedClades& made_;
  std::unordered_map<std::string, std::size_t> runs_with_;
  std::unordered_map<std::uint64_t, std::size_t> places_;
};

}  // namespace

MatchedClades::MatchedClades(std::span<const FinishedRun> runs, Listener& listener) {
  for (const FinishedRun& run : runs) {
    if (time_unit.empty()) time_unit = run.time_unit;
    latest_date = std::max(latest_date, run.latest_date);
  }
  CladeMatcher matcher(runs, *this);
  for (std::size_t i = 0; i < runs.size(); ++i)
    matcher.add(i, rescaling_of(runs[i], *this, listener));
  if (clades.empty()) {
    throw InputError(fmt::format(
        "the runs have {} tip{} in common, and no clade can be matched; give a taxon the same name "
        "in each",
        shared_tips, shared_tips == 1 ? "" : "s"));
  }
  const double by_chance = errors_by_chance(clades.size() * runs.size() * (runs.size() - 1) / 2);
  std::unordered_set<std::string> taken;
  for (MatchedClade& clade : clades) {
    judge_dependence(clade, by_chance);
    const std::string wanted = clade.name;
    for (int copy = 2; !taken.insert(clade.name).second; ++copy)
      clade.name = fmt::format("{}_{}", wanted, copy);
  }
  std::ranges::stable_sort(clades, {}, [](const MatchedClade& clade) {
    return std::tuple(clade.dependence, clade.dependence < Dependence::kNone ? -clade.in_widths : 0,
                      -clade.tips);
  });
}

}  // namespace stemcrown
