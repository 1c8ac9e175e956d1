#pragma once

#include <algorithm>

#include "stemcrown/commands/request.hpp"

namespace stemcrown {

/// Passes everything on, and keeps the warnings for the summary and the report.
class WarningLog final : public Listener {
 public:
  explicit WarningLog(Listener& next) : next_(next) {}

  const std::vector<std::string>& warnings() const { return warnings_; }

  void warn(const std::string& text) override {
    if (std::ranges::count(warnings_, text) > 0) return;
    warnings_.push_back(text);
    next_.warn(text);
  }
  void note(const std::string& text) override { next_.note(text); }
  void progress(const Progress& progress) override { next_.progress(progress); }
  void count(const std::string& what, std::int64_t done, std::int64_t all) override {
    next_.count(what, done, all);
  }
  bool cancelled() override { return next_.cancelled(); }

 private:
  Listener& next_;
  std::vector<std::string> warnings_;
};

}  // namespace stemcrown
