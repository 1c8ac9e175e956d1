#pragma once

#include <memory>
#include <string>

#include "stemcrown/analysis/commands.hpp"

namespace spdlog {
class logger;
}

namespace stemcrown {

/// Shows messages and progress on stderr, and turns Ctrl-C into an orderly stop.
class Terminal final : public Listener {
 public:
  explicit Terminal(bool quiet);
  ~Terminal() override;

  void note(const std::string& text) override;
  void warn(const std::string& text) override;
  void error(const std::string& text);
  void progress(const Progress& progress) override;
  bool cancelled() override;

 private:
  void clear_line();

  std::shared_ptr<spdlog::logger> log_;
  bool quiet_;
  bool interactive_;
  bool line_shown_ = false;
  bool listening_ = false;
  double last_shown_ = 0;
};

}  // namespace stemcrown
