#pragma once

#include <optional>

#include "results/watch.hpp"

namespace stemcrown {

/// A Watch over the stages that come before any chain, under mcmc.max_seconds. It allows them two
/// seconds in any case, so that a short limit on a small analysis loses nothing.
class StageWatch {
 public:
  /// The time runs from here.
  StageWatch(Listener& listener, std::optional<double> max_seconds)
      : listener_(listener), watch_(listener), max_seconds_(max_seconds) {}

  bool is_stopped() { return is_overdue() || watch_.is_stopped(); }
  /// Shows the progress that the stage gives to its pulse. False if it was stopped.
  bool attend(const std::function<void(const Pulse&)>& stage);
  /// Warns that it stopped, and why, and of what follows from that.
  void explain(const std::string& consequence) const;
  /// What is left of the limit for the chains, which always get a moment.
  std::optional<double> seconds_left() const;

 private:
  double seconds() const;
  bool is_overdue() const;

  Listener& listener_;
  Watch watch_;
  std::optional<double> max_seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace stemcrown
