#include "results/watch.hpp"

#include <future>

#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks{50};

}  // namespace

Option time_limit_option() {
  return {"max_seconds", Option::Type::kNumber, "Stop after this long, and write what is finished.",
          "", Option::kPositive};
}

void Watch::obey(const Settings& config, std::initializer_list<const char*> sections) {
  for (const char* section : sections) {
    if (!config.has(section) || !config[section].is_object() || !config[section].has("max_seconds"))
      continue;
    Settings limit = config[section]["max_seconds"];
    limit.check(time_limit_option());
    most_seconds_ = limit.number();
    limit_key_ = std::string(section) + ".max_seconds";
    return;
  }
}

bool Watch::is_stopped() {
  if (stopped_ || std::this_thread::get_id() != owner_) return stopped_;
  const Clock::time_point now = Clock::now();
  if (now < next_look_) return false;
  next_look_ = now + kBetweenLooks / 2;
  was_interrupted_ = listener_.cancelled();
  return stopped_ = was_interrupted_ ||
                    std::chrono::duration<double>(now - start_).count() > most_seconds_;
}

Pulse Watch::pulse() {
  return Pulse([this](const Pulse::Count& count) {
    if (is_stopped()) throw Stopped();
    if (count.what == nullptr) return;
    const std::lock_guard lock(mutex_);
    within_ = count;
  });
}

void Watch::explain(const std::string& consequence) const {
  listener_.warn((was_interrupted_ ? "it was interrupted"
                  : stopped_       ? limit_key_ + " stopped it"
                                   : "one of its processes was stopped") +
                 (", so " + consequence));
}

bool Watch::attend(const std::string& what, const std::atomic<std::int64_t>& done, std::int64_t all,
                   const std::function<void()>& work) {
  if (is_stopped()) return false;
  within_ = {};
  std::future<void> result = std::async(std::launch::async, work);
  try {
    while (result.wait_for(kBetweenLooks) != std::future_status::ready) {
      if (is_stopped()) continue;
      // A job in one piece shows how far that is.
      std::unique_lock lock(mutex_);
      const Pulse::Count shown =
          all == 1 && within_.what != nullptr ? within_ : Pulse::Count{what.c_str(), done, all};
      lock.unlock();
      listener_.count(shown.what, shown.done, shown.all);
    }
    result.get();
    return true;
  } catch (const Stopped&) {
    return false;
  } catch (...) {
    stopped_ = true;  // If it was the listener that threw, the work must end before we can leave.
    throw;
  }
}

bool Watch::for_each(const std::string& what, int count, int threads,
                     const std::function<void(int)>& job) {
  std::atomic<std::int64_t> done = 0;
  return count == 0 || attend(what, done, count, [&] {
           parallel_for(count, threads, [&](int i) {
             if (stopped_) throw Stopped();
             job(i);
             ++done;
           });
         });
}

}  // namespace stemcrown
