#include "dating/stage_watch.hpp"

namespace stemcrown {

double StageWatch::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool StageWatch::is_overdue() const {
  constexpr double kGrace = 2;
  return max_seconds_ && seconds() > std::max(kGrace, *max_seconds_);
}

bool StageWatch::attend(const std::function<void(const Pulse&)>& stage) {
  const Pulse pulse([this, shown = watch_.pulse()](const Pulse::Count& count) {
    if (is_overdue()) throw Stopped();
    shown(count);
  });
  return watch_.for_each("stages", 1, 1, [&](int) { stage(pulse); });
}

void StageWatch::explain(const std::string& consequence) const {
  is_overdue() ? listener_.warn("mcmc.max_seconds stopped it, so " + consequence)
               : watch_.explain(consequence);
}

std::optional<double> StageWatch::seconds_left() const {
  if (!max_seconds_) return std::nullopt;
  return std::max(*max_seconds_ - seconds(), std::min(*max_seconds_, 1.0));
}

}  // namespace stemcrown
