#include "stemcrown/mcmc/team.hpp"

#include <numeric>
#include <utility>

namespace stemcrown {
namespace {

// A few hundred microseconds: waking a thread that sleeps takes longer than most jobs.
constexpr int kSpins = 400'000;

}  // namespace

Team::Team(int threads) {
  for (int t = 1; t < threads; ++t) helpers_.emplace_back([this] { stand_by(); });
}

Team::~Team() {
  closing_ = true;
  ++calls_;
  calls_.notify_all();
}

void Team::stand_by() {
  for (unsigned seen = 0; !closing_; take_jobs()) {
    for (int spins = 0; calls_ == seen; ++spins) {
      if (spins > kSpins) calls_.wait(seen);
    }
    seen = calls_;
  }
}

// A job that is claimed belongs to the current call, which cannot end before that job has.
void Team::take_jobs() {
  for (int left = unclaimed_; left > 0;) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    try {
      results_[left - 1] = (*job_)(left - 1);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
    --unfinished_;
    left = unclaimed_;
  }
}

double Team::share(int count, const std::function<double(int)>& job) {
  job_ = &job;
  results_.resize(count);
  unfinished_ = count;
  unclaimed_ = count;
  ++calls_;
  calls_.notify_all();
  take_jobs();
  for (int spins = 0; unfinished_ > 0; ++spins) {
    if (spins > kSpins) std::this_thread::yield();
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return std::accumulate(results_.begin(), results_.end(), 0.0);
}

}  // namespace stemcrown
