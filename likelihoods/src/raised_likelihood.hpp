#pragma once

#include <memory>

#include "stemcrown/likelihoods/branch_likelihood.hpp"

namespace stemcrown {

/// Another likelihood, to a power that may change between calls.
class RaisedLikelihood final : public BranchLikelihood {
 public:
  RaisedLikelihood(std::unique_ptr<BranchLikelihood> base, const double& power)
      : base_(std::move(base)), power_(power) {}

  double evaluate(std::span<const double> lengths) override {
    return power_ * base_->evaluate(lengths);
  }
  double recompute(std::span<const double> lengths) const override {
    return power_ * base_->recompute(lengths);
  }
  void estimate_slopes(std::span<const double> lengths, std::span<double> slopes) override {
    base_->estimate_slopes(lengths, slopes);
    for (double& slope : slopes) slope *= power_;
  }
  void differentiate(std::span<const double> lengths, std::span<double> slopes) override {
    base_->differentiate(lengths, slopes);
    for (double& slope : slopes) slope *= power_;
  }
  void forget() override { base_->forget(); }

  void focus(int v) override { base_->focus(v); }
  double try_branch(double length) override { return power_ * base_->try_branch(length); }
  double try_node(double length, double left, double right) override {
    return power_ * base_->try_node(length, left, right);
  }
  void accept_trial() override { base_->accept_trial(); }
  void finish_sweep() override { base_->finish_sweep(); }
  Work work() const override { return base_->work(); }

 private:
  std::unique_ptr<BranchLikelihood> base_;
  const double& power_;
};

}  // namespace stemcrown
