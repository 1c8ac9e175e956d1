#include "hamiltonian/branch_scores.hpp"

#include "stemcrown/core/log_product.hpp"

namespace stemcrown::moves {

BranchScores::BranchScores(const DatingModel& dating, const TreeGuide& guide,
                           const NodeScores& nodes)
    : clock_(*dating.relaxed),
      guide_(guide),
      nodes_(nodes),
      point_(nodes.point()),
      tree_(dating.tree()),
      time_scale_(dating.prior->calibrated().time_scale()),
      groups_(dating.group_count()),
      left_(tree_.left(tree_.root())),
      right_(tree_.right(tree_.root())),
      log_lengths_(groups_ * tree_.node_count()),
      splits_(groups_),
      laws_(log_lengths_.size()) {}

// The root's two branches have no evidence of their own.
inline BranchScores::Law BranchScores::law_of(int g, int v) const {
  const double quarter = point_.brownian[g] * nodes_.duration(v) / 4;
  const double above = point_.rates_at(tree_.parent(v))[g];
  const bool is_tip = v < tree_.tip_count();
  const double mean = (is_tip ? above - quarter : (above + point_.rates_at(v)[g]) / 2) -
                      point_.noise[g] / 2 + point_.log_duration[v];
  const double variance = point_.noise[g] + (is_tip ? 2 : 1) * quarter;
  const auto [precision, slope] =
      v == left_ || v == right_ ? BranchEvidence() : guide_.evidence(g, v);
  const double give = 1 / (1 + precision * variance);
  return {mean, variance, give, std::sqrt(variance * give), slope - precision * mean};
}

// It depends on nothing that moves, and so has no part in the Jacobian.
double BranchScores::root_scale(int g, int v) const {
  const double variance = guide_.mean().noise[g] + guide_.mean().brownian[g] * time_scale_ / 16;
  return std::sqrt(v == left_ ? 1 / (guide_.evidence(g, v).precision + 1 / variance)
                              : 2 * variance);
}

// Of the left branch's length to the right one's.
double BranchScores::log_root_odds(int g) const {
  return splits_[g] + point_.log_duration[left_] - point_.log_duration[right_];
}

void BranchScores::find_scores(const State& state, std::span<double> scores) const {
  for (int g = 0; g < groups_; ++g) {
    double* score = &scores[g * tree_.node_count()];
    for (int v = 0; v < tree_.root(); ++v) {
      const Law law = law_of(g, v);
      score[v] = (clock_.log_length(state, g, v) - law.mean) / law.sd - law.sd * law.pull;
    }
    score[left_] = clock_.log_length(state, g, left_) / root_scale(g, left_);
    score[right_] = state.get(clock_.root_split(g)) / root_scale(g, right_);
  }
}

void BranchScores::place(std::span<const double> scores) {
  for (int g = 0; g < groups_; ++g) {
    for (int v = 0, at = g * tree_.node_count(); v < tree_.root(); ++v, ++at) {
      Law& law = laws_[at] = law_of(g, v);
      law.score = scores[at];
      log_lengths_[at] = law.mean + law.residual();
    }
    place_root(g, scores);
  }
}

void BranchScores::place_root(int g, std::span<const double> scores) {
  const int first = g * tree_.node_count();
  const double joined = scores[first + left_] * root_scale(g, left_);
  splits_[g] = scores[first + right_] * root_scale(g, right_);
  for (const int v : {left_, right_}) {
    Law& law = laws_[first + v];
    law.score = (joined - softplus((v == left_ ? -1 : 1) * log_root_odds(g)) - law.mean) / law.sd;
    log_lengths_[first + v] = joined;
  }
}

void BranchScores::write(State& state) const {
  for (int g = 0; g < groups_; ++g) {
    for (int v = 0; v < tree_.root(); ++v) {
      if (v != right_) clock_.set_log_length(state, g, v, log_lengths_[g * tree_.node_count() + v]);
    }
    state.set(clock_.root_split(g), splits_[g]);
  }
}

// A length's slope in its score is the root of variance times give, which meets the density's
// 1 / sqrt(variance). At the root nothing meets it.
double BranchScores::log_density() const {
  LogProduct scales;
  double squares = 0;
  for (int g = 0; g < groups_; ++g) {
    for (int v = 0; v < tree_.root(); ++v) {
      const Law& law = laws_[g * tree_.node_count() + v];
      squares += square(law.residual()) / law.variance;
      scales.multiply(v == left_ || v == right_ ? 1 / law.variance : law.give);
    }
  }
  return (scales.log() - squares) / 2;
}

inline void BranchScores::pull_law(int g, int v, double on_mean, double on_variance,
                                   const TreePoint& on_nodes) const {
  const double quarter = point_.brownian[g] * nodes_.duration(v) / 4;
  const bool is_tip = v < tree_.tip_count();
  const double on_quarter = quarter * (is_tip ? 2 * on_variance - on_mean : on_variance);
  on_nodes.log_duration[v] += on_mean + on_quarter;
  on_nodes.brownian[g] += on_quarter;
  on_nodes.noise[g] += point_.noise[g] * (on_variance - on_mean / 2);
  on_nodes.rates_at(tree_.parent(v))[g] += is_tip ? on_mean : on_mean / 2;
  if (!is_tip) on_nodes.rates_at(v)[g] += on_mean / 2;
}

void BranchScores::pull(std::span<double> forces, const TreePoint& on_nodes) const {
  for (int g = 0; g < groups_; ++g) {
    for (int v = 0, at = g * tree_.node_count(); v < tree_.root(); ++v, ++at) {
      if (v == left_ || v == right_) continue;
      const Law& law = laws_[at];
      const double precision = 1 / law.variance;
      const double residual = law.residual();
      const double spring = residual * precision;
      const double force = forces[at] - spring;
      const double on_log_variance = force * law.give * (residual - law.sd * law.score / 2) +
                                     (spring * residual - 1 + law.give) / 2;
      pull_law(g, v, force * law.give + spring, on_log_variance * precision, on_nodes);
      forces[at] = force * law.sd;
    }
    pull_root(g, forces.subspan(g * tree_.node_count()), on_nodes);
  }
}

void BranchScores::pull_root(int g, std::span<double> forces, const TreePoint& on_nodes) const {
  double on_joined = forces[left_];
  double on_odds = 0;
  for (const int v : {left_, right_}) {
    const Law& law = laws_[g * tree_.node_count() + v];
    const double spring = law.score / law.sd;
    const double sign = v == left_ ? 1 : -1;
    pull_law(g, v, spring, (square(law.score) - 1) / (2 * law.variance), on_nodes);
    on_joined -= spring;
    on_odds -= sign * spring / (1 + std::exp(sign * log_root_odds(g)));
  }
  on_nodes.log_duration[left_] += on_odds;
  on_nodes.log_duration[right_] -= on_odds;
  forces[left_] = on_joined * root_scale(g, left_);
  forces[right_] = on_odds * root_scale(g, right_);
}

}  // namespace stemcrown::moves
