#pragma once

#include <chrono>

#include "stemcrown/commands/request.hpp"

namespace stemcrown {

/// Listens to runs that follow one another. It shares a time limit among them, and shows their
/// progress with the time that all will take. Their own notes and warnings are not passed on.
class Schedule final : public Listener {
 public:
  Schedule(Listener& user, std::optional<double> max_seconds)
      : user_(user), max_seconds_(max_seconds) {}

  /// The runs from here on are of another length than those so far.
  void begin_phase();
  /// A run starts, and so many of its kind will follow.
  void begin(const std::string& note, std::size_t to_follow);
  /// For the first of so many runs. Nothing if there is no limit.
  std::optional<double> seconds_for(std::size_t runs) const;
  /// Whether it was cancelled, or the time is up.
  bool is_over();

  void progress(const Progress& progress) override;
  void count(const std::string& what, std::int64_t done, std::int64_t all) override;
  bool cancelled() override { return user_.cancelled(); }

 private:
  double seconds() const;
  double usual_seconds() const { return (run_start_ - phase_start_) / (begun_ - 1); }

  Listener& user_;
  std::optional<double> max_seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double phase_start_ = 0;
  double run_start_ = 0;
  int begun_ = 0;
  std::size_t to_follow_ = 0;
};

}  // namespace stemcrown
