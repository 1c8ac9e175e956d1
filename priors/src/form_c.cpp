#include "stemcrown/priors/form_c.hpp"

#include <boost/random/gamma_distribution.hpp>

#include "stemcrown/priors/calibration_effects.hpp"

namespace stemcrown {
namespace {

int interval_of(std::span<const double> tops, double age) {
  return static_cast<int>(std::lower_bound(tops.begin(), tops.end() - 1, age) - tops.begin());
}

}  // namespace

FormC::FormC(Model& model, const TreePrior& prior)
    : Factor("the tree prior's form C", Role::kPrior),
      prior_(prior),
      cuts_(calibrated_nodes(prior.calibrated())),
      is_cut_(prior.tree().node_count()) {
  std::erase(cuts_, prior.tree().root());
  for (const int v : cuts_) is_cut_[v] = true;
  for (int count = 1; count < prior.tree().tip_count(); ++count)
    log_factorials_.push_back(log_factorials_.back() + std::log(count));
  for (Cache* cache : {&tops_, &log_widths_, &counts_})
    *cache = model.state.add_cache(static_cast<int>(cuts_.size()) + 1);
  places_ = model.state.add_cache(prior.tree().node_count());
  reads(prior.ages());
  for (const Parameter* rate : prior.rates()) reads(rate->part());
}

double FormC::measure(const State& state, const Diversification& process, Intervals& found) const {
  const Tree& tree = prior_.tree();
  const std::span<const double> ages = state.all(prior_.ages());
  found.tops.clear();
  for (const int v : cuts_) found.tops.push_back(ages[v]);
  std::ranges::sort(found.tops);
  found.tops.push_back(ages[tree.root()]);
  // The tree prior may not have had its turn to rule out such ages.
  if (!(found.tops[0] > 0 && std::ranges::is_sorted(found.tops) &&
        found.tops.back() <= prior_.calibrated().oldest_age()))
    return -kInfinity;
  found.counts.assign(found.tops.size(), 0);
  found.places.resize(tree.node_count());
  for (int v = tree.tip_count(); v < tree.root(); ++v) {
    if (is_cut(v)) continue;
    const int place = interval_of(found.tops, ages[v]);
    found.places[v] = place;
    ++found.counts[place];
  }
  double sum = (tree.tip_count() - 2) * process.log_cumulative(found.tops.back());
  double level = -kInfinity;
  found.log_widths.clear();
  for (std::size_t k = 0; k < found.tops.size(); ++k) {
    const double below = std::exchange(level, process.log_cumulative(found.tops[k]));
    found.log_widths.push_back(log_rise(below, level));
    if (k < cuts_.size()) sum -= process.log_density(found.tops[k]);
    const double count = found.counts[k];
    if (count > 0) sum += log_factorial(count) - count * found.log_widths[k];
  }
  return sum < kInfinity ? sum : -kInfinity;
}

FormC::Intensities FormC::draw_intensities(const State& state, Rng& rng) const {
  Intervals found;
  measure(state, prior_.diversification(state), found);
  Intensities drawn{std::move(found.tops), {}};
  for (std::size_t k = 0; k < drawn.tops.size(); ++k) {
    const double mass = boost::random::gamma_distribution<>(found.counts[k] + 1)(rng);
    drawn.logs.push_back(std::log(mass) - found.log_widths[k]);
  }
  return drawn;
}

double FormC::log_term(const Intensities& given, const Diversification& process, int v,
                       double age) const {
  if (v != prior_.tree().root()) return given.logs[interval_of(given.tops, age)];
  const double level = process.log_cumulative(age);
  const double floor = cuts_.empty() ? -kInfinity : process.log_cumulative(given.tops.end()[-2]);
  if (level <= floor) return -kInfinity;
  const double log_width = log_rise(floor, level);
  return (prior_.tree().tip_count() - 2) * level + log_width -
         std::exp(given.logs.back() + log_width);
}

double FormC::log_density(const State& state) const {
  Intervals found;
  return measure(state, *prior_.spec().rates.make(prior_.rate_values(state)), found);
}

double FormC::refresh(State& state) {
  const double density = measure(state, prior_.diversification(state), scratch_);
  if (density == -kInfinity) return density;
  const auto keep = [&](Cache cache, const std::vector<double>& values) {
    for (int i = 0; i < cache.size; ++i) {
      if (state.get(cache, i) != values[i]) state.set(cache, i, values[i]);
    }
  };
  keep(tops_, scratch_.tops);
  keep(log_widths_, scratch_.log_widths);
  keep(counts_, scratch_.counts);
  keep(places_, scratch_.places);
  return density;
}

std::optional<double> FormC::update(State& state) {
  const int ages = prior_.ages().id;
  const auto moves_a_cut = [&](const State::Change& change) {
    return change.variable == ages
               ? is_cut(change.index) || change.index == prior_.tree().root()
               : std::ranges::count(inputs(), change.variable, &Variable::id) > 0;
  };
  if (std::ranges::any_of(state.changes(), moves_a_cut)) return std::nullopt;
  double sum = 0;
  for (const State::Change& change : state.changes()) {
    if (change.variable != ages) continue;
    const auto from = static_cast<int>(state.get(places_, change.index));
    const int to = interval_of(state.all(tops_), state.get(prior_.ages(), change.index));
    if (to == from) continue;
    sum += std::log((state.get(counts_, to) + 1) / state.get(counts_, from)) +
           state.get(log_widths_, from) - state.get(log_widths_, to);
    state.set(counts_, from, state.get(counts_, from) - 1);
    state.set(counts_, to, state.get(counts_, to) + 1);
    state.set(places_, change.index, to);
  }
  return sum;
}

}  // namespace stemcrown
