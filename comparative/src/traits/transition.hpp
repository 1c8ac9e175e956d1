#pragma once

#include <algorithm>
#include <cmath>

#include "stemcrown/traits/model.hpp"

namespace stemcrown::traits {

/// What a stretch of branch does: child = carry * parent + gain * (a block of coefficients) +
/// noise. The matrices are row by row; `gain` has a column per trait.
struct Transition {
  explicit Transition(int states)
      : carry(states * states), noise(carry), gain(carry), scratch(carry) {}

  std::vector<double> carry;
  std::vector<double> noise;
  std::vector<double> gain;
  std::vector<double> scratch;
};

/// out = a b, or a b' if `Transposed`, for `rows` rows of a. b is square. Sizes that are known when
/// compiling let the loops unroll.
template <bool Transposed = false>
void multiply_small(const double* a, const double* b, double* out, int rows, int size) {
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < size; ++j) {
      double sum = 0;
      for (int k = 0; k < size; ++k)
        sum += a[i * size + k] * (Transposed ? b[j * size + k] : b[k * size + j]);
      out[i * size + j] = sum;
    }
  }
}

/// The transitions of one regime. A power series and repeated doubling give them, so that singular
/// and defective pulls are no special case.
class Flow {
 public:
  Flow(const Model& model, const Model::Regime& regime);

  int target() const { return target_; }

  /// 1 - exp(-x), to full precision for x up to 0.01.
  static double small_loss(double x) {
    return x * (1 - x * (1. / 2 - x * (1. / 6 - x * (1. / 24 -
                                                     x * (1. / 120 - x * (1. / 720 - x / 5040))))));
  }

  /// `Size` is the number of states, or 0 for any.
  template <int Size>
  void over(double duration, Transition& out) const {
    const int size = Size > 0 ? Size : states_;
    if (size == 1 && kind_ == Model::Kind::kOu) {
      const double pull = -carry_series_[1];
      const double x = pull * duration;
      // exp is the faster, and loses at most two digits here.
      const double lost = std::abs(x) > 0.01 ? 1 - std::exp(-x) : small_loss(x);
      out.carry[0] = lost < 0.99 ? 1 - lost : std::exp(-x);
      out.noise[0] = noise_series_[0] * (pull == 0 ? duration : lost * (2 - lost) * (0.5 / pull));
      out.gain[0] = lost;
      return;
    }
    sum_series(duration, size, out);
    const int traits = kind_ == Model::Kind::kIntegratedOu ? size / 2 : size;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < traits; ++j) {
        const double moved = i == j && kind_ != Model::Kind::kOu ? duration : 0;
        const int pulled = size - traits + j;
        out.gain[i * traits + j] = moved + (i == pulled ? 1 : 0) - out.carry[i * size + pulled];
      }
    }
  }

 private:
  static constexpr int kTerms = 15;

  [[gnu::always_inline]] void sum_series(double duration, int size, Transition& out) const {
    const int cells = size * size;
    int doublings = 0;
    for (; norm_ * duration > 0.25; duration /= 2) ++doublings;
    const double reach = norm_ * duration;
    const int terms = reach == 0 ? 1 : reach < 0.02 ? 9 : kTerms;
    double* carry = out.carry.data();
    double* noise = out.noise.data();
    for (int i = 0; i < cells; ++i) carry[i] = noise[i] = 0;
    for (int k = terms - 1; k >= 0; --k) {
      for (int i = 0; i < cells; ++i) carry[i] = carry[i] * duration + carry_series_[k * cells + i];
      for (int i = 0; i < cells; ++i)
        noise[i] = (noise[i] + noise_series_[k * cells + i]) * duration;
    }
    for (; doublings > 0; --doublings) {
      multiply_small(carry, noise, out.scratch.data(), size, size);
      multiply_small<true>(out.scratch.data(), carry, out.gain.data(), size, size);
      for (int i = 0; i < cells; ++i) noise[i] += out.gain[i];
      multiply_small(carry, carry, out.scratch.data(), size, size);
      std::copy_n(out.scratch.data(), cells, carry);
    }
  }

  Model::Kind kind_;
  int states_;
  int target_;
  double norm_ = 0;
  std::vector<double> carry_series_;
  std::vector<double> noise_series_;
};

/// The variance that a regime tends to. Not a number unless its pull is stable.
Matrix stationary_variance(const Model::Regime& regime);

/// A whole branch, or what comes before the root, with `gain` over all the model's blocks.
struct BranchMap {
  Matrix carry;
  Matrix noise;
  Matrix gain;
};

class Branches {
 public:
  /// All three must outlive this object.
  Branches(const Phylogeny& phylogeny, const Painting& painting, const Model& model);

  /// Calls `visit` with each stretch of the branch above v and its block, from the node up.
  template <int Size, typename Visit>
  void upwards(int v, Transition& step, const Visit& visit) const {
    const auto segments = painting_.along(v);
    double duration = phylogeny_.lengths[v] * model_.lambda;
    if (model_.lambda != 1 && phylogeny_.tree->is_tip(v))
      duration += (1 - model_.lambda) * phylogeny_.depths[v];
    for (auto segment = segments.rbegin(); segment != segments.rend() && duration > 0; ++segment) {
      const Flow& flow = flows_[segment->regime];
      flow.over<Size>(duration * segment->share, step);
      if (!model_.branch_rates.empty()) {
        for (double& entry : step.noise) entry *= model_.branch_rates[v];
      }
      visit(flow.target());
    }
  }

  BranchMap map(int v) const;

 private:
  const Phylogeny& phylogeny_;
  const Painting& painting_;
  const Model& model_;
  std::vector<Flow> flows_;
};

}  // namespace stemcrown::traits
