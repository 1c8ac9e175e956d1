#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace stemcrown {

/// Threads that stand by for jobs of a few microseconds, for which parallel_for() starts too
/// slowly. One thread at a time may give it work.
class Team {
 public:
  /// The caller counts as one of the threads.
  explicit Team(int threads = 1);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  /// job(0) + ... + job(count - 1), added in that order whoever did them. `work` is their rough
  /// cost in nanoseconds, which decides whether sharing them saves time.
  template <typename Job>
  double sum(int count, double work, const Job& job) {
    constexpr double kWorthSharing = 4000;
    if (count > 1 && work > kWorthSharing && !helpers_.empty()) return share(count, std::cref(job));
    double total = 0;
    for (int i = 0; i < count; ++i) total += job(i);
    return total;
  }

 private:
  double share(int count, const std::function<double(int)>& job);
  void take_jobs();
  void stand_by();

  const std::function<double(int)>* job_ = nullptr;
  std::vector<double> results_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::atomic<int> unclaimed_ = 0;
  std::atomic<int> unfinished_ = 0;
  std::atomic<unsigned> calls_ = 0;
  std::atomic<bool> closing_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace stemcrown
