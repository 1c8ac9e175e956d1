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

/// The candidate that `word` is most likely a misspelling of; empty if none is close.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

/// "a, b, c and 7 more": a list that stays readable in a message.
std::string short_list(const std::vector<std::string>& items, std::size_t most = 8);

}  // namespace stemcrown
