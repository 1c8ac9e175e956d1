#include "stemcrown/priors/relaxed_clock.hpp"

#include <boost/container/small_vector.hpp>
#include <numbers>
#include <numeric>

namespace stemcrown {

double RelaxedClock::Statistics::log_density(double rate, double variance) const {
  const double m = std::log(rate) - centre;
  return -count / 2 * std::log(variance) -
         (scatter[0] + m * (scatter[1] + m * scatter[2])) / (2 * variance) + linear[0] +
         m * linear[1] - drift * variance;
}

RelaxedClock::RelaxedClock(Model& model, const ClockSpec& spec)
    : Clock(model, spec.rate, spec.group_names()),
      variance_(model.add_factor<Parameter>(model, spec.variance, Parameter::Owner::kClock,
                                            spec.group_names())),
      root_left_(tree().children(tree().root())[0]),
      root_right_(tree().children(tree().root())[1]) {
  const int nodes = tree().node_count();
  group_of_ = spec.groups();
  const std::vector<std::string> names = spec.group_names();
  std::vector<std::string> sharing;
  for (std::size_t i = 0; i < group_of_.size(); ++i) {
    const bool shares = !spec.per_partition && (spec.is_apart.empty() || !spec.is_apart[i]);
    factor_of_.push_back(shares ? static_cast<int>(sharing.size()) : -1);
    if (shares) sharing.push_back(spec.partitions[i]);
  }
  if (sharing.size() > 1) {
    factors_ = &model.add_factor<Parameter>(model, ParameterSpec{"relative_rate", 1},
                                            Parameter::Owner::kOther, sharing);
  }
  reads(ages());
  for (int g = 0; g < rate().size(); ++g) {
    const std::string suffix = rate().size() > 1 ? "(" + names[g] + ")" : "";
    const Variable log_lengths = model.state.add_variable(nodes, 0, "log_lengths" + suffix);
    groups_.push_back({log_lengths, model.state.add_variable(1, 0, "root_split" + suffix),
                       model.state.add_cache(nodes)});
    inputs_by_id_.resize(model.state.variables().size());
    const auto add_input = [&](Variable input, Input::Kind kind) {
      reads(input);
      inputs_by_id_[input.id] = {kind, g};
    };
    add_input(log_lengths, Input::kLogLengths);
    add_input(root_split(g), Input::kRootSplit);
    add_input(rate().part(g), Input::kOfGroup);
    add_input(variance_.part(g), Input::kOfGroup);
    model.auxiliaries.push_back(
        {log_lengths, [this, g](const State& state) { return local_variance(state, g); }});
  }
  for (const Variable links : time_tree().links()) reads_whole(links);
  durations_ = model.state.add_cache(nodes);
  log_durations_ = model.state.add_cache(nodes);
  log_means_ = model.state.add_cache(group_count());
  wholes_ = model.state.add_cache(group_count());
  all_branches_.resize(nodes - 1);
  std::iota(all_branches_.begin(), all_branches_.end(), 0);
  branch_stamps_.resize(nodes);
  term_stamps_.resize(nodes);
}

void RelaxedClock::reads_whole(Variable variable) {
  reads(variable);
  inputs_by_id_.resize(std::max<std::size_t>(inputs_by_id_.size(), variable.id + 1));
  inputs_by_id_[variable.id].kind = Input::kParameter;
}

void RelaxedClock::reads_whole(Variable variable, int group) {
  reads_whole(variable);
  inputs_by_id_[variable.id] = {Input::kOfGroup, group};
}

void RelaxedClock::start(Model& model) {
  ++stamp_;
  for (const int v : all_branches_) list_terms(v);
  all_terms_ = terms_;
  draw_rates(model.state, model.rng);
}

double RelaxedClock::log_root_span(const State& state, int group) const {
  return std::log(std::exp(state.get(root_split(group))) * time_tree().duration(state, root_left_) +
                  time_tree().duration(state, root_right_));
}

double RelaxedClock::log_rate(const State& state, int group, int v) const {
  if (!at_root(v)) return log_length(state, group, v) - std::log(duration(state, v));
  return log_length(state, group, v) - log_root_span(state, group) +
         (v == root_left_ ? state.get(root_split(group)) : 0);
}

std::vector<double> RelaxedClock::log_rates(const State& state, int group) const {
  std::vector<double> values(tree().node_count());
  for (const int v : all_branches_) values[v] = log_rate(state, group, v);
  return values;
}

void RelaxedClock::set_log_rates(State& state, int group, std::span<const double> log_rates) const {
  set_log_rates(state, group, log_rates, all_branches_);
}

void RelaxedClock::set_log_rates(State& state, int group, std::span<const double> log_rates,
                                 std::span<const int> branches) const {
  for (const int v : branches) {
    if (!at_root(v)) set_log_length(state, group, v, log_rates[v] + std::log(duration(state, v)));
    if (v != root_left_) continue;
    state.set(root_split(group), log_rates[root_left_] - log_rates[root_right_]);
    set_log_length(state, group, root_left_, log_rates[root_right_] + log_root_span(state, group));
    // The slot that is not used must not remember an earlier topology.
    const Variable lengths = groups_[group].log_lengths;
    if (state.get(lengths, root_right_) != 0) state.set(lengths, root_right_, 0);
  }
}

void RelaxedClock::draw_rates(State& state, Rng& rng) const {
  std::vector<double> durations(tree().node_count());
  std::vector<double> drawn(tree().node_count());
  for (const int v : all_branches_) durations[v] = duration(state, v);
  for (int g = 0; g < group_count(); ++g) {
    const View prior{
        nullptr, durations.data(), std::log(rate().get(state, g)), variance_.get(state, g), &state,
        g};
    draw_log_rates(prior, drawn, rng);
    set_log_rates(state, g, drawn);
  }
}

double RelaxedClock::length(const State& state, int partition, int v) const {
  if (time_tree().has_fossils() && !at_root(v) && time_tree().duration(state, v) == 0) return 0;
  return std::exp(log_length(state, group_of(partition), v)) * relative_rate(state, partition);
}

std::vector<Variable> RelaxedClock::length_inputs(int partition) const {
  std::vector<Variable> variables{groups_[group_of(partition)].log_lengths};
  if (has_factor(partition)) variables.push_back(factors_->part(factor_of_[partition]));
  return variables;
}

void RelaxedClock::branch_rates(const State& state, std::vector<double>& rates) const {
  rates.assign(tree().node_count(), 0);
  const auto count = static_cast<double>(rate().pooled().size());
  for (const int g : rate().pooled()) {
    for (const int v : all_branches_)
      rates[v] += std::exp(state.get(groups_[g].log_rates, v)) / count;
  }
}

void RelaxedClock::set_age_at_fixed_rates(State& state, int v, double age) const {
  if (time_tree().has_fossils()) {
    return hold_rates(state, std::array{v, tree().left(v), tree().right(v)},
                      [&] { time_tree().set_age(state, v, age); });
  }
  const std::span<const int> tie =
      time_tree().is_tied(v) ? time_tree().constraints()->tie(v) : std::span<const int>(&v, 1);
  for (const int w : tie) stretch_branches(state, w, age);
}

void RelaxedClock::hold_rates(State& state, std::span<const int> branches,
                              const std::function<void()>& set_ages) const {
  boost::container::small_vector<int, 8> held;
  for (const int v : branches) {
    if (v != kNoNode && v != tree().root() && !at_root(v)) held.push_back(v);
  }
  if (std::ranges::any_of(branches, [&](int v) { return at_root(v); }))
    held.insert(held.end(), {root_left_, root_right_});
  if (held_rates_.empty())
    held_rates_.assign(group_count(), std::vector<double>(tree().node_count()));
  for (int g = 0; g < group_count(); ++g) {
    for (const int v : held) held_rates_[g][v] = log_rate(state, g, v);
  }
  set_ages();
  for (int g = 0; g < group_count(); ++g)
    set_log_rates(state, g, held_rates_[g], {held.data(), held.size()});
}

void RelaxedClock::stretch_branches(State& state, int v, double age) const {
  const double before = state.get(ages(), v);
  const auto stretch = [&](int branch, double other_end) {
    const double change = std::log((age - other_end) / (before - other_end));
    for (int g = 0; g < group_count(); ++g) {
      set_log_length(state, g, branch, log_length(state, g, branch) + change);
    }
  };
  if (v != tree().root()) {
    for (const int child : tree().children(v)) stretch(child, state.get(ages(), child));
    if (!at_root(v)) stretch(v, state.get(ages(), tree().parent(v)));
  }
  for (int g = 0; g < group_count() && (v == tree().root() || at_root(v)); ++g) {
    const double ratio = std::exp(state.get(root_split(g)));
    const double span = ratio * duration(state, root_left_) + duration(state, root_right_);
    const double slope = v == tree().root() ? ratio + 1 : (v == root_left_ ? -ratio : -1);
    set_log_length(state, g, root_left_,
                   log_length(state, g, root_left_) + std::log1p(slope * (age - before) / span));
  }
  state.set(ages(), v, age);
}

double RelaxedClock::scale_rates(State& state, double log_factor) const {
  for (int g = 0; g < group_count(); ++g) {
    for (const int v : all_branches_) {
      if (v != root_right_) set_log_length(state, g, v, log_length(state, g, v) + log_factor);
    }
  }
  return rate().scale(state, log_factor);
}

RelaxedClock::View RelaxedClock::view(const State& state, int group) const {
  return {state.all(groups_[group].log_rates).data(),
          state.all(durations_).data(),
          state.get(log_means_, group),
          variance_.get(state, group),
          &state,
          group};
}

double RelaxedClock::whole(const View& view) const {
  const double branches = static_cast<double>(all_branches_.size());
  return sum_terms(view, all_terms_) -
         branches / 2 * std::log(2 * std::numbers::pi * view.variance);
}

RelaxedClock::Statistics RelaxedClock::statistics(const State& state, int group) const {
  const View current = view(state, group);
  Statistics result{static_cast<double>(all_branches_.size()), current.log_mean};
  add_statistics(current, result);
  return result;
}

double RelaxedClock::log_density(const State& state) const {
  std::vector<double> durations(tree().node_count());
  for (const int v : all_branches_) {
    durations[v] = duration(state, v);
    if (!(durations[v] > 0)) return -kInfinity;
  }
  double sum = group_count() * sum_duration_terms(durations.data(), all_terms_);
  for (int g = 0; g < group_count(); ++g) {
    sum += whole({log_rates(state, g).data(), durations.data(), std::log(rate().get(state, g)),
                  variance_.get(state, g), &state, g});
  }
  return sum;
}

bool RelaxedClock::cache_durations(State& state, std::span<const int> branches) const {
  for (const int v : branches) {
    const double span = duration(state, v);
    if (!(span > 0)) return false;
    if (span == state.get(durations_, v)) continue;
    state.set(durations_, v, span);
    state.set(log_durations_, v, std::log(span));
  }
  return true;
}

void RelaxedClock::cache_rates(State& state, int group, std::span<const int> branches) const {
  const Group& held = groups_[group];
  for (const int v : branches) {
    if (!at_root(v)) {
      state.set(held.log_rates, v, state.get(held.log_lengths, v) - state.get(log_durations_, v));
    } else if (v == root_left_) {  // The two are always listed together.
      const double right = state.get(held.log_lengths, v) - log_root_span(state, group);
      state.set(held.log_rates, root_right_, right);
      state.set(held.log_rates, root_left_, right + state.get(held.root_split));
    }
  }
}

double RelaxedClock::refresh_group(State& state, int group) const {
  state.set(log_means_, group, std::log(rate().get(state, group)));
  cache_rates(state, group, all_branches_);
  state.set(wholes_, group, whole(view(state, group)));
  return state.get(wholes_, group);
}

double RelaxedClock::refresh(State& state) {
  if (!cache_durations(state, all_branches_)) return -kInfinity;
  double sum = group_count() * sum_duration_terms(state.all(durations_).data(), all_terms_);
  for (int g = 0; g < group_count(); ++g) sum += refresh_group(state, g);
  return sum;
}

void RelaxedClock::list_branch(int v) {
  const int slot = slot_of(v);
  if (std::exchange(branch_stamps_[slot], stamp_) == stamp_) return;
  branches_.push_back(slot);
  if (slot == root_left_) branches_.push_back(root_right_);
}

// Nothing if the whole density is needed anew.
std::optional<RelaxedClock::Changed> RelaxedClock::list_changes(const State& state) {
  Changed changed{group_count()};
  for (const State::Change& change : state.changes()) {
    if (change.variable == ages().id) {
      changed.ages = true;
      if (!tree().is_tip(change.index)) {
        for (const int child : tree().children(change.index)) list_branch(child);
      }
      if (change.index != tree().root()) list_branch(change.index);
      continue;
    }
    const auto [kind, group] =
        change.variable < std::ssize(inputs_by_id_) ? inputs_by_id_[change.variable] : Input();
    if (kind == Input::kParameter || (kind == Input::kOfGroup && group_count() == 1))
      return std::nullopt;
    if (kind == Input::kOther) continue;
    changed.first_group = std::min(changed.first_group, group);
    changed.last_group = std::max(changed.last_group, group);
    changed.whole_groups |= kind == Input::kOfGroup;
    list_branch(kind == Input::kLogLengths ? change.index : root_left_);
  }
  if (changed.whole_groups && (changed.ages || changed.first_group != changed.last_group))
    return std::nullopt;
  return changed.ages ? Changed{0, group_count() - 1, true} : changed;
}

std::optional<double> RelaxedClock::update(State& state) {
  ++stamp_;
  branches_.clear();
  terms_.clear();
  const std::optional<Changed> changed = list_changes(state);
  if (!changed) return std::nullopt;
  const auto [first, last, ages_changed, whole_groups] = *changed;
  if (whole_groups) {
    const double before = state.get(wholes_, first);
    return refresh_group(state, first) - before;
  }
  for (const int v : branches_) list_terms(v);
  const auto add_terms = [&](int g, double sign) {
    const double terms = sign * sum_terms(view(state, g), terms_);
    if (group_count() > 1) state.set(wholes_, g, state.get(wholes_, g) + terms);
    return terms;
  };
  double change = 0;
  for (int g = first; g <= last; ++g) change += add_terms(g, -1);
  if (ages_changed) {
    const double* durations = state.all(durations_).data();
    const double before = sum_duration_terms(durations, terms_);
    if (!cache_durations(state, branches_)) return -kInfinity;
    change += group_count() * (sum_duration_terms(durations, terms_) - before);
  }
  for (int g = first; g <= last; ++g) {
    cache_rates(state, g, branches_);
    change += add_terms(g, 1);
  }
  return change;
}

}  // namespace stemcrown
