#pragma once

#include "stemcrown/priors/tree_prior.hpp"

namespace stemcrown {

/// Turns the product of the process and the calibrations into MCMCtree's conditional form (Yang and
/// Rannala 2006). The process starts at the root.
///
/// Let G be F over its value at the root. The ages of the calibrated nodes below the root cut G
/// into *intervals*. Each interval that holds h other nodes, of any clade, gives the factor
/// h! / (its width in G)^h, and the calibrated nodes lose their own terms G'.
class FormC final : public Factor {
 public:
  FormC(Model& model, const TreePrior& prior);

  /// The calibrated nodes below the root.
  const std::vector<int>& cuts() const { return cuts_; }
  bool is_cut(int v) const { return is_cut_[v]; }

  /// Of a count of nodes.
  double log_factorial(double count) const {
    return log_factorials_[static_cast<std::size_t>(count)];
  }

  /// h! / w^h is the integral of w x^h exp(-w x) over an *intensity* x. Given one for each
  /// interval, and the ages of the cuts, the factor is a product over the other nodes.
  struct Intensities {
    std::vector<double> tops;
    std::vector<double> logs;
  };
  Intensities draw_intensities(const State& state, Rng& rng) const;
  /// The term of the root, or of a node that is no cut.
  double log_term(const Intensities& given, const Diversification& process, int v,
                  double age) const;

  double log_density(const State& state) const override;
  double refresh(State& state) override;
  std::optional<double> update(State& state) override;

 private:
  struct Intervals {
    std::vector<double> tops;  // Ages, in rising order. The last is the root's.
    std::vector<double> log_widths;
    std::vector<double> counts;
    std::vector<double> places;  // By node: its interval.
  };
  double measure(const State& state, const Diversification& process, Intervals& found) const;

  const TreePrior& prior_;
  std::vector<int> cuts_;
  std::vector<bool> is_cut_;
  std::vector<double> log_factorials_{0};
  Cache tops_;
  Cache log_widths_;
  Cache counts_;
  Cache places_;
  Intervals scratch_;
};

/// log(F(b) - F(a)), from the logs of the two.
inline double log_rise(double lower_level, double upper_level) {
  return upper_level + std::log(-std::expm1(lower_level - upper_level));
}

}  // namespace stemcrown
