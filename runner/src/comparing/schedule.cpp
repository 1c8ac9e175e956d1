#include "comparing/schedule.hpp"

#include <fmt/format.h>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {

double Schedule::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Schedule::begin_phase() {
  phase_start_ = seconds();
  begun_ = 0;
}

void Schedule::begin(const std::string& note, std::size_t to_follow) {
  run_start_ = seconds();
  to_follow_ = to_follow;
  ++begun_;
  const double left = begun_ == 1 ? 0
                                  : std::min(usual_seconds() * static_cast<double>(to_follow + 1),
                                             max_seconds_.value_or(kInfinity) - run_start_);
  user_.note(left < 2 ? note
             : left < 100
                 ? fmt::format("{} (about {:.0f} s left for these runs)", note, left)
                 : fmt::format("{} (about {:.0f} min left for these runs)", note, left / 60));
}

void Schedule::count(const std::string& what, std::int64_t done, std::int64_t all) {
  user_.count(what + " in this run", done, all);
}

std::optional<double> Schedule::seconds_for(std::size_t runs) const {
  constexpr double kLeastSeconds = 1e-3;
  if (!max_seconds_) return std::nullopt;
  return std::max(kLeastSeconds, (*max_seconds_ - seconds()) / static_cast<double>(runs));
}

bool Schedule::is_over() { return cancelled() || seconds() > max_seconds_.value_or(kInfinity); }

void Schedule::progress(const Progress& progress) {
  Progress whole = progress;
  whole.seconds = seconds();
  const double spent = whole.seconds - run_start_;
  if (begun_ > 1 || progress.seconds_left) {
    const double usual = begun_ > 1 ? usual_seconds() : spent + *progress.seconds_left;
    const double left = progress.seconds_left.value_or(std::max(0.0, usual - spent)) +
                        usual * static_cast<double>(to_follow_);
    whole.seconds_left = std::clamp(max_seconds_.value_or(kInfinity) - whole.seconds, 0.0, left);
  }
  user_.progress(whole);
}

}  // namespace stemcrown
