#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "stemcrown/commands/request.hpp"
#include "stemcrown/core/pulse.hpp"
#include "stemcrown/mcmc/settings.hpp"

namespace stemcrown {

/// The key `max_seconds` of a command's own section.
Option time_limit_option();

/// What the pulse of a Watch throws.
class Stopped : public std::exception {
 public:
  const char* what() const noexcept override { return "stopped before the end"; }
};

/// Ends a command's work when the user interrupts or its time is up, and shows its progress. Only
/// the thread that made it speaks to the listener; any may use its pulse.
class Watch {
 public:
  /// The time runs from here.
  explicit Watch(Listener& listener) : listener_(listener) {}

  /// Takes the `max_seconds` of the first of these sections of the config that has one.
  void obey(const Settings& config, std::initializer_list<const char*> sections);
  bool is_stopped();
  Pulse pulse();
  /// Warns that it stopped, and why, and of what follows from that.
  void explain(const std::string& consequence) const;

  /// Does the work on another thread, while this one listens and shows how many of `all` are done.
  /// False if it was stopped before its end.
  bool attend(const std::string& what, const std::atomic<std::int64_t>& done, std::int64_t all,
              const std::function<void()>& work);
  /// The same for parallel_for(). A job that is stopped must leave nothing half done.
  bool for_each(const std::string& what, int count, int threads,
                const std::function<void(int)>& job);

 private:
  using Clock = std::chrono::steady_clock;

  Listener& listener_;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_look_ = start_;
  double most_seconds_ = std::numeric_limits<double>::infinity();
  std::string limit_key_;
  bool was_interrupted_ = false;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  Pulse::Count within_;  // The last that a pulse had.
};

}  // namespace stemcrown
