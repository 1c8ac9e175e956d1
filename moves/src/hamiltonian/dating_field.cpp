#include "hamiltonian/dating_field.hpp"

namespace stemcrown::moves {

DatingField::DatingField(const DatingModel& dating, const TreeGuide& guide, Team& team,
                         std::shared_ptr<NormaliserTable> table)
    : dating_(dating),
      guide_(guide),
      nodes_(dating, guide),
      branches_(dating, guide, nodes_),
      parameters_(dating, guide.movables(), std::move(table)),
      ages_(dating, guide),
      lengths_(dating, guide, team),
      forces_(dating.tree(), guide.movables()),
      own_work_(60.0 * dating.tree().tip_count() + 20.0 * size() +
                150.0 * static_cast<double>(dating.prior->calibrated().calibrations().size()) +
                300.0 * (dating.group_count() + 3)) {}

std::vector<const Factor*> DatingField::factors() const {
  std::vector<const Factor*> found = parameters_.factors();
  found.insert(found.end(), {dating_.prior, dating_.clock});
  if (dating_.dispersion != nullptr) found.push_back(dating_.dispersion);
  if (dating_.form_c != nullptr) found.push_back(dating_.form_c);
  found.insert(found.end(), dating_.partitions.begin(), dating_.partitions.end());
  return found;
}

double DatingField::first_mass(int score) const {
  if (score < nodes_.size()) return nodes_.is_free(score) ? 1 : 0;
  if (score < nodes_.size() + branches_.size())
    return branches_.is_free(score - nodes_.size()) ? 1 : 0;
  return dating_.tree().tip_count() / 3.0;
}

DatingField::Density DatingField::add_up(double log_priors, double likelihood) const {
  return {log_priors + likelihood + of_parameters_ + nodes_.log_density() + branches_.log_density(),
          has_excess() ? likelihood - lengths_.evaluate_counts(branches_.log_lengths()) : 0,
          ages_.roughness()};
}

DatingField::Density DatingField::start(State& state, std::span<double> scores,
                                        std::span<double> forces) {
  state_ = &state;
  nodes_.find_scores(scores);
  branches_.find_scores(state, of_branches(scores));
  std::ranges::fill(of_parameters(scores), 0);
  const double likelihood = lengths_.read(state);
  ages_.read(state);
  const double log_priors = ages_.log_density(state) + parameters_.log_normaliser(state);
  return place(scores, forces) ? add_up(log_priors, likelihood) : Density{kInfinity, 0};
}

DatingField::Density DatingField::finish(std::span<const double> scores) {
  State& state = *state_;
  parameters_.place(state, of_parameters(scores), nodes_.point());
  nodes_.write(state);
  branches_.write(state);
  ages_.read(state);
  const double of_ages = ages_.log_density(state);
  if (of_ages == -kInfinity) return {of_ages, 0};
  return add_up(of_ages + parameters_.log_normaliser(state),
                lengths_.evaluate(branches_.log_lengths()));
}

bool DatingField::place(std::span<const double> scores, std::span<double> forces) {
  // Far outside any real length, age or rate, and far inside what a double can hold.
  const auto is_sane = [](std::span<const double> logs) {
    constexpr double kLargestLog = 200;
    return std::ranges::all_of(logs, [](double x) { return std::abs(x) < kLargestLog; });
  };
  const TreePoint& point = nodes_.point();
  nodes_.place_root(scores);
  // The exact prior may fail at rates that are absurdly far off.
  constexpr double kFarthestPace = 6;
  const double pace =
      guide_.movables().pace ? point.log_rates.back() - guide_.mean().log_rates.back() : 0;
  if (!is_sane(point.log_rates.last(point.rates)) || std::abs(pace) > kFarthestPace) return false;
  of_parameters_ = parameters_.place(*state_, of_parameters(scores), point);
  if (!std::isfinite(of_parameters_)) return false;
  nodes_.place_below(scores);
  branches_.place(of_branches(scores));
  if (!is_sane(branches_.log_lengths()) || !is_sane(point.log_age)) return false;
  strays_.clear();
  for (int v = dating_.tree().tip_count(); v <= dating_.tree().root(); ++v) {
    if (ages_.rules_out(v, nodes_.ages()[v])) strays_.push_back(v);
  }
  ages_.read(*state_);
  parameters_.measure_priors(*state_);
  if (has_excess()) {
    lengths_.differentiate_counts(branches_.log_lengths(), of_branches(forces));
  } else {
    lengths_.differentiate(branches_.log_lengths(), of_branches(forces));
  }
  pull(forces);
  return true;
}

void DatingField::find_excess(std::span<const double> forces, std::span<double> excess) {
  lengths_.differentiate(branches_.log_lengths(), of_branches(excess));
  pull(excess);
  for (std::size_t i = 0; i < excess.size(); ++i) excess[i] -= forces[i];
}

// The branches' part holds the forces on their log lengths.
void DatingField::pull(std::span<double> forces) {
  forces_.clear();
  const TreePoint& on = forces_.on;
  branches_.pull(of_branches(forces), on);
  const double on_pace = ages_.add_forces(nodes_.ages(), nodes_.point().log_age, on.log_age);
  if (guide_.movables().pace) on.log_rates.back() += on_pace;
  nodes_.pull_below(on, forces);
  parameters_.pull_root(on);
  nodes_.pull_root(on, forces);
  parameters_.pull(on, of_parameters(forces));
}

void DatingField::find_normal(int v, std::span<double> normal) {
  forces_.clear();
  nodes_.find_normal(v, forces_.on, normal);
}

}  // namespace stemcrown::moves
