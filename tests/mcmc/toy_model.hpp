#pragma once

#include <functional>
#include <memory>
#include <string>

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/mcmc/step.hpp"

namespace stemcrown::test {

/// A function of one number, which counts its evaluations.
class ToyFactor : public Factor {
 public:
  ToyFactor(std::string name, Variable x, std::function<double(double)> log_density,
            Role role = Role::kPrior)
      : Factor(std::move(name), role), x_(x), log_density_(std::move(log_density)) {
    reads(x);
  }

  double log_density(const State& state) const override {
    ++evaluations;
    return log_density_(state.get(x_));
  }

  mutable int evaluations = 0;

 private:
  Variable x_;
  std::function<double(double)> log_density_;
};

class ToyMove final : public Move {
 public:
  using Body = std::function<void(Step&, Tuner&)>;

  ToyMove(std::string name, Body body, const Factor* covered = nullptr, double work = 100)
      : Move(std::move(name), work), body_(std::move(body)) {
    if (covered != nullptr) covers(*covered);
    tuners().resize(1);
  }

  void run(Step& step) override { body_(step, tuners()[0]); }

 private:
  Body body_;
};

inline double standard_normal(double x) { return -square(x) / 2; }

inline ToyMove::Body random_walk(Variable x) {
  return [x](Step& step, Tuner& tuner) {
    step.state().set(x, step.state().get(x) + step.jump(tuner));
    step.learn(tuner, step.decide(0));
  };
}

/// Adds a column, its factor and its start, but no move.
inline Variable add_normal(Model& model, const std::string& name, double mean = 0, double sd = 1) {
  const Variable x = model.state.add_variable(1, mean + sd * draw_normal(model.rng));
  model.add_factor<ToyFactor>("the prior of " + name, x,
                              [=](double value) { return standard_normal((value - mean) / sd); });
  model.columns.push_back({name, [x](const State& state) { return state.get(x); }});
  return x;
}

}  // namespace stemcrown::test
