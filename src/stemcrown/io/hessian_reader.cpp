#include "stemcrown/io/hessian_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cmath>

#include "stemcrown/core/error.hpp"
#include "stemcrown/io/tree_reader.hpp"

namespace stemcrown {
namespace {

class HessianParser {
 public:
  HessianParser(std::string_view text, const std::string& source) : text_(text), source_(source) {}

  std::vector<BranchHessian> read_all() {
    std::vector<BranchHessian> blocks;
    do {
      blocks.push_back(read_block(fmt::format("{}, block {}", source_, blocks.size() + 1)));
    } while (skip_blanks());
    return blocks;
  }

 private:
  static constexpr std::string_view kBlanks = " \t\r\n";

  // False at the end of the text.
  bool skip_blanks() {
    at_ = std::min(text_.size(), text_.find_first_not_of(kBlanks, at_));
    return at_ < text_.size();
  }

  [[noreturn]] void fail(const std::string& problem) const {
    const auto line = 1 + std::count(text_.begin(), text_.begin() + at_, '\n');
    throw InputError(fmt::format("{}, line {}: {}", source_, line, problem));
  }

  std::string_view peek_word(const char* wanted) {
    if (!skip_blanks()) {
      fail(fmt::format("the file ends where {} should be; it may have been cut short", wanted));
    }
    return text_.substr(at_, text_.find_first_of(" \t\r\n(", at_ + 1) - at_);
  }

  double read_number(const char* wanted) {
    const std::string_view word = peek_word(wanted);
    const char* end = word.data() + word.size();
    double value = 0;
    const auto [stop, error] = std::from_chars(word.data() + (word[0] == '+' ? 1 : 0), end, value);
    if (error != std::errc() || stop != end || !std::isfinite(value)) {
      fail(fmt::format(
          "{} should be here, as a finite number; each block of an in.BV file holds the "
          "number of tips, the tree, its lengths, the gradient, \"Hessian\" and the matrix",
          wanted));
    }
    at_ += word.size();
    return value;
  }

  std::vector<double> read_numbers(std::size_t count, const char* wanted) {
    std::vector<double> values;
    values.reserve(std::min(count, text_.size() - at_));
    while (values.size() < count) values.push_back(read_number(wanted));
    return values;
  }

  ParsedTree read_tree(const std::string& place) {
    const std::size_t end = text_.find(';', at_);
    if (peek_word("the tree")[0] != '(' || end == std::string_view::npos) {
      fail("the block's tree should be here, from '(' to ';'");
    }
    ParsedTree tree = parse_one_tree(text_.substr(at_, end + 1 - at_), place + ", its tree").tree;
    at_ = end + 1;
    return tree;
  }

  BranchHessian read_block(const std::string& place) {
    const double tips = read_number("the number of tips");
    if (tips < 3 || tips > kMaxHessianTips) {
      fail(fmt::format("a block must have 3 to {} tips, not {}", kMaxHessianTips, tips));
    }
    const ParsedTree tree = read_tree(place);
    BranchHessian block{tree.parents, tree.labels, {}, {}, {}, place};
    int found = 0;
    for (int v = 0; v < tree.node_count(); ++v) {
      found += tree.is_tip(v) ? 1 : 0;
      if (!tree.is_tip(v)) block.names[v].clear();
    }
    const std::size_t branches = tree.parents.size() - 1;
    if (found != tips || static_cast<int>(branches) != 2 * found - 3) {
      fail(
          fmt::format("the tree has {} tips and {} branches, where an unrooted binary tree of {} "
                      "tips is needed",
                      found, branches, tips));
    }
    block.lengths = read_numbers(branches, "a branch length");
    check_order(tree, block.lengths);
    block.gradient = read_numbers(branches, "a first derivative");
    const std::string_view word = peek_word("the word Hessian");
    if (!boost::iequals(word, "hessian"))
      fail("the word Hessian should be here, after the gradient");
    at_ += word.size();
    block.hessian = read_numbers(branches * branches, "a second derivative");
    return block;
  }

  // The tree repeats the lengths, which shows whether the lists really are in its preorder.
  void check_order(const ParsedTree& tree, const std::vector<double>& lengths) const {
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      if (lengths[i] < 0) fail(fmt::format("branch length {} is negative", i + 1));
      const double written = tree.lengths[i + 1].value_or(lengths[i]);
      if (std::abs(written - lengths[i]) > 1e-5 + 1e-3 * lengths[i]) {
        fail(
            fmt::format("branch length {} is {} in the list but {} in the tree, so the two are not "
                        "in the same order; make the file again, and do not edit its tree",
                        i + 1, lengths[i], written));
      }
    }
  }

  std::string_view text_;
  const std::string& source_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<BranchHessian> parse_hessians(std::string_view text, const std::string& source) {
  return HessianParser(text, source).read_all();
}

}  // namespace stemcrown
