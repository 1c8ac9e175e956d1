#include "stemcrown/likelihoods/characters/character_likelihood.hpp"

#include <cmath>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {

CharacterLikelihood::CharacterLikelihood(const CharacterPatterns::Group& group,
                                         const SubstitutionParameters& rates, const Tree* free_tree)
    : process_(group.process),
      characters_(group.patterns->site_count()),
      rates_(rates),
      observed_(group.patterns, process_.parameters(rates), free_tree) {
  for (const auto& [pattern, copies] : group.constants) {
    constants_.push_back(
        {std::make_unique<SequenceLikelihood>(pattern, process_.parameters(rates), free_tree),
         copies});
  }
}

void CharacterLikelihood::set_parameters(const SubstitutionParameters& rates) {
  if (rates == rates_) return;
  rates_ = rates;
  const SubstitutionParameters parameters = process_.parameters(rates);
  observed_.set_parameters(parameters);
  for (const Constant& constant : constants_) constant.likelihood->set_parameters(parameters);
}

// In a tree that short, rounding would decide the chance of varying, so it counts as impossible.
double CharacterLikelihood::correction(double constant_chance) const {
  constexpr double kLeastChance = 1e-8;
  return constant_chance < 1 - kLeastChance ? -characters_ * std::log1p(-constant_chance)
                                            : -kInfinity;
}

double CharacterLikelihood::evaluate(std::span<const double> lengths) {
  double chance = 0;
  for (Constant& constant : constants_)
    chance += constant.chance = constant.copies * std::exp(constant.likelihood->evaluate(lengths));
  return observed_.evaluate(lengths) + correction(chance);
}

double CharacterLikelihood::recompute(std::span<const double> lengths) const {
  double chance = 0;
  for (const Constant& constant : constants_)
    chance += constant.copies * std::exp(constant.likelihood->recompute(lengths));
  return observed_.recompute(lengths) + correction(chance);
}

void CharacterLikelihood::differentiate(std::span<const double> lengths, std::span<double> slopes) {
  observed_.differentiate(lengths, slopes);
  add_correction_slopes(lengths, slopes);
}

void CharacterLikelihood::estimate_slopes(std::span<const double> lengths,
                                          std::span<double> slopes) {
  observed_.estimate_slopes(lengths, slopes);
  add_correction_slopes(lengths, slopes);
}

// The slope of -n log(1 - sum p) is n sum(p slope(log p)) / (1 - sum p).
void CharacterLikelihood::add_correction_slopes(std::span<const double> lengths,
                                                std::span<double> slopes) {
  double varies = 1;
  for (Constant& constant : constants_)
    varies -= constant.chance = constant.copies * std::exp(constant.likelihood->evaluate(lengths));
  own_slopes_.resize(slopes.size());
  for (const Constant& constant : constants_) {
    constant.likelihood->differentiate(lengths, own_slopes_);
    for (std::size_t v = 0; v < slopes.size(); ++v)
      slopes[v] += characters_ * constant.chance / varies * own_slopes_[v];
  }
}

void CharacterLikelihood::focus(int v) {
  observed_.focus(v);
  for (const Constant& constant : constants_) constant.likelihood->focus(v);
}

template <typename Trial>
double CharacterLikelihood::try_lengths(Trial trial) {
  double before = 0;
  double after = 0;
  for (Constant& constant : constants_) {
    before += constant.chance;
    after += constant.tried = constant.chance * std::exp(trial(*constant.likelihood));
  }
  return trial(observed_) + correction(after) - correction(before);
}

double CharacterLikelihood::try_branch(double length) {
  return try_lengths([&](SequenceLikelihood& own) { return own.try_branch(length); });
}

double CharacterLikelihood::try_node(double length, double left, double right) {
  return try_lengths([&](SequenceLikelihood& own) { return own.try_node(length, left, right); });
}

void CharacterLikelihood::accept_trial() {
  observed_.accept_trial();
  for (Constant& constant : constants_) {
    constant.likelihood->accept_trial();
    constant.chance = constant.tried;
  }
}

void CharacterLikelihood::finish_sweep() {
  observed_.finish_sweep();
  for (const Constant& constant : constants_) constant.likelihood->finish_sweep();
}

BranchLikelihood::Work CharacterLikelihood::work() const {
  Work total = observed_.work();
  for (const Constant& constant : constants_) {
    const Work own = constant.likelihood->work();
    total = {total.evaluation + own.evaluation, total.sweep + own.sweep,
             total.derivatives + own.derivatives};
  }
  return total;
}

std::vector<std::unique_ptr<CharacterLikelihood>> make_character_pieces(
    const CharacterPatterns& characters, const SubstitutionParameters& rates,
    const Tree* free_tree) {
  std::vector<std::unique_ptr<CharacterLikelihood>> pieces;
  for (const CharacterPatterns::Group& group : characters.groups())
    pieces.push_back(std::make_unique<CharacterLikelihood>(group, rates, free_tree));
  return pieces;
}

}  // namespace stemcrown
