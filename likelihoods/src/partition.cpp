#include "stemcrown/likelihoods/partition.hpp"

#include "raised_likelihood.hpp"

namespace stemcrown {

PartitionLikelihood::PartitionLikelihood(Model& model, const std::string& name, int index)
    : Factor("the likelihood of " + name, Role::kLikelihood),
      clock_(*model.find<Clock>()),
      index_(index),
      team_(*model.team),
      lengths_(clock_.tree().node_count()) {
  for (const Variable& input : clock_.length_inputs(index)) reads(input);
  for (const Variable links : clock_.time_tree().links()) reads(links);
  if (clock_.time_tree().free_topology() != nullptr) reads(tempered_.emplace(model.power()));
}

void PartitionLikelihood::raise_to(double power) {
  const bool was_raised = is_raised();
  fixed_power_ *= power;
  if (was_raised || !is_raised()) return;
  for (auto& piece : pieces_) piece = std::make_unique<RaisedLikelihood>(std::move(piece), power_);
}

std::span<const double> PartitionLikelihood::load(const State& state) const {
  load_parameters(state);
  power_ = power(state);
  for (int v = 0; v < clock_.tree().root(); ++v) lengths_[v] = clock_.length(state, index_, v);
  return lengths_;
}

double PartitionLikelihood::log_density(const State& state) const {
  const std::span<const double> lengths = load(state);
  double sum = 0;
  for (const auto& piece : pieces_) sum += piece->recompute(lengths);
  return sum;
}

double PartitionLikelihood::unraised(const State& state) const {
  const std::span<const double> lengths = load(state);
  return team_.sum(static_cast<int>(own_pieces_.size()), work_.evaluation,
                   [&](int i) { return own_pieces_[i]->evaluate(lengths); });
}

double PartitionLikelihood::refresh(State& state) { return power(state) * unraised(state); }

void PartitionLikelihood::forget() {
  for (const auto& piece : pieces_) piece->forget();
}

void PartitionLikelihood::add_piece(std::unique_ptr<BranchLikelihood> piece) {
  const BranchLikelihood::Work added = piece->work();
  work_ = {work_.evaluation + added.evaluation, work_.sweep + added.sweep,
           work_.derivatives + added.derivatives};
  own_pieces_.push_back(piece.get());
  if (is_raised()) piece = std::make_unique<RaisedLikelihood>(std::move(piece), power_);
  pieces_.push_back(std::move(piece));
}

void scale_clock_to_data(Model& model) {
  const auto partitions = model.find_all<PartitionLikelihood>();
  const Clock* clock = model.find<Clock>();
  if (partitions.empty() || !clock->rate().spec().is_free()) return;
  State& state = model.state;
  state.commit();
  const double depth = clock->rate().mean(state) * state.get(clock->ages(), clock->tree().root());
  double best_fit = -kInfinity;
  double best_shift = 0;
  for (const double tried : {1e-4, 1e-3, 0.004, 0.015, 0.04, 0.1, 0.25, 0.6, 1.5}) {
    const double shift = std::log(tried / depth);
    clock->scale_rates(state, shift);
    double fit = clock->rate().log_density(state) + shift;
    for (PartitionLikelihood* partition : partitions) fit += partition->refresh(state);
    state.rollback();
    if (fit > best_fit) {
      best_fit = fit;
      best_shift = shift;
    }
  }
  clock->scale_rates(state, best_shift);
}

}  // namespace stemcrown
