#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "stemcrown/commands/request.hpp"

namespace spdlog {
class logger;
}

namespace stemcrown {

/// Shows messages and progress on stderr, and turns Ctrl-C into an orderly stop.
class Terminal final : public Listener {
 public:
  enum class Volume { kErrors, kWarnings, kAll };

  explicit Terminal(Volume volume);
  ~Terminal() override;

  void note(const std::string& text) override;
  void warn(const std::string& text) override;
  void error(const std::string& text);
  void progress(const Progress& progress) override;
  void count(const std::string& what, std::int64_t done, std::int64_t all) override;
  bool cancelled() override;

 private:
  void clear_line();
  bool wants_progress();
  void show_progress(const std::string& text);
  double seconds() const;

  std::shared_ptr<spdlog::logger> log_;
  bool quiet_;
  bool interactive_;
  bool line_shown_ = false;
  bool listening_ = false;
  double last_shown_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string counted_;  // With the time and the count when it was first heard of.
  double count_start_ = 0;
  std::int64_t first_count_ = 0;
};

}  // namespace stemcrown
