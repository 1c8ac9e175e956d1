#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace stemcrown {

/// What a long computation calls often, from any of its threads. The caller stops the computation
/// by throwing from it.
class Pulse {
 public:
  /// How far the computation is, if it knows.
  struct Count {
    const char* what = nullptr;  ///< A literal, such as "branches".
    std::int64_t done = 0;
    std::int64_t all = 0;
  };

  Pulse() = default;
  explicit Pulse(std::function<void(const Count&)> action) : action_(std::move(action)) {}

  void operator()() const { (*this)(Count{}); }
  void operator()(const Count& count) const {
    if (action_) action_(count);
  }

 private:
  std::function<void(const Count&)> action_;
};

}  // namespace stemcrown
