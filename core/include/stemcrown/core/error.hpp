#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace stemcrown {

/// Bad input. Each problem is one message that names the place and the remedy.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& problem) : InputError(std::vector{problem}) {}
  explicit InputError(std::vector<std::string> problems);

  const std::vector<std::string>& problems() const { return problems_; }

 private:
  std::vector<std::string> problems_;
};

/// Gathers problems, so that the user hears of all of them at once.
class Problems {
 public:
  void add(std::string problem) { found_.push_back(std::move(problem)); }

  /// Runs `action`, keeping any InputError for later. Returns whether there was none.
  template <typename Action>
  bool attempt(const Action& action) {
    try {
      action();
      return true;
    } catch (const InputError& error) {
      found_.insert(found_.end(), error.problems().begin(), error.problems().end());
      return false;
    }
  }

  const std::vector<std::string>& found() const { return found_; }
  /// Throws them as one InputError, if there are any.
  void raise() const {
    if (!found_.empty()) throw InputError(found_);
  }

 private:
  std::vector<std::string> found_;
};

/// The candidate that `word` is most likely a misspelling of; empty if none is close.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

/// "a, b, c and 7 more": a list that stays readable in a message.
std::string short_list(const std::vector<std::string>& items, std::size_t most = 8);

}  // namespace stemcrown
