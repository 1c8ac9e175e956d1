#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "stemcrown/core/error.hpp"

namespace stemcrown::reading {

/// Gathers the problems of one file, up to as many as anyone would read.
class ProblemList {
 public:
  bool empty() const { return problems_.empty(); }

  /// `describe` returns the message, and is called only if that will be shown.
  template <typename Describe>
  void add(Describe describe) {
    if (problems_.size() < kShown) {
      problems_.push_back(describe());
    } else {
      ++hidden_;
    }
  }

  std::vector<std::string> messages(const std::string& source) const {
    std::vector<std::string> all = problems_;
    if (hidden_ > 0) all.push_back(source + ": and " + std::to_string(hidden_) + " more problems.");
    return all;
  }

  void throw_if_any(const std::string& source) const {
    if (!problems_.empty()) throw InputError(messages(source));
  }

 private:
  static constexpr std::size_t kShown = 25;
  std::vector<std::string> problems_;
  std::size_t hidden_ = 0;
};

}  // namespace stemcrown::reading
