#pragma once

#include <memory>
#include <span>
#include <vector>

#include "stemcrown/mcmc/peak.hpp"
#include "stemcrown/mcmc/step.hpp"

namespace stemcrown {

/// What a model tells warm-up so that it can look for peaks and cross between them.
class Landscape {
 public:
  virtual ~Landscape() = default;

  /// The columns, all positive, in which peaks would differ.
  virtual std::vector<int> landmarks() const = 0;
  /// Writes start number `start` of a search: somewhere that another peak might be. Starts cycle
  /// through so many kinds.
  static constexpr int kKindsOfStart = 8;
  virtual void scatter(State& state, Rng& rng, int start) const = 0;
  /// Writes a far proposal that needs no knowledge of the peaks, and returns its log Hastings
  /// ratio.
  virtual double leap(State& state, Rng& rng) const = 0;

  /// Measures whatever the coordinates depend on. Every chain adopts one survey before it uses
  /// them.
  virtual std::vector<double> survey(State& /*state*/) const { return {}; }
  virtual void adopt(std::span<const double> /*survey*/) {}
  /// The state as unbounded numbers that are, within a peak, roughly normal and independent.
  virtual std::vector<double> coordinates(const State& state) const = 0;
  virtual void set_coordinates(State& state, std::span<const double> coordinates) const = 0;
  /// Of the state with respect to the coordinates.
  virtual double log_jacobian(const State& state) const = 0;

  /// In the units of Move::work().
  virtual double leap_work() const = 0;
  virtual double whole_work() const = 0;  ///< Of evaluating every factor.
};

/// Where a peak lies in the landscape's coordinates.
struct PeakShape {
  std::vector<double> mean;
  std::vector<double> sd;
};

/// Carries a chain between peaks: by the landscape's leap and, once warm-up has found several, by
/// shifting and stretching each coordinate from one peak's shape to another's.
class PeakCrossing final : public Move {
 public:
  PeakCrossing(const Model& model, std::unique_ptr<Landscape> landscape);

  void run(Step& step) override;
  double work() const override;

  const Landscape& landscape() const { return *landscape_; }
  /// The logs of the landmarks.
  std::vector<double> locate(const State& state) const;
  void adopt(std::span<const double> survey);
  /// It comes after adopt(). Each shape rests on about `samples` independent samples.
  void learn(std::span<const Peak> peaks, std::span<const PeakShape> shapes, double samples);
  /// Adds, by peak, the chance that a run() would go there. The state stays as it is.
  void rehearse(Step& step, std::span<double> chances);

 private:
  void recall();
  double propose_crossing(State& state, Rng& rng) const;

  std::unique_ptr<Landscape> landscape_;
  std::vector<Column> landmarks_;
  // The memory, unpacked. It holds the survey, and then the peaks.
  double samples_ = 0;
  std::vector<Peak> peaks_;
  std::vector<PeakShape> shapes_;
};

}  // namespace stemcrown
