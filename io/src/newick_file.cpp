// What surrounds the trees of a Newick file: PAML's header, titles and free text.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "newick.hpp"
#include "stemcrown/io/calibration_label.hpp"

namespace stemcrown::reading {
namespace {

/// PAML's "7 1": the numbers of tips and of trees.
struct TreeFileHeader {
  std::size_t tips;
  std::size_t trees;
  std::string_view place;
};

std::optional<TreeFileHeader> to_tree_file_header(std::string_view text) {
  const std::string_view place = text;
  const auto tips = to_count(take_word(text));
  const auto trees = to_count(take_word(text));
  if (!tips || !trees || *trees == 0 || !trim(text).empty()) return std::nullopt;
  return TreeFileHeader{*tips, *trees, place};
}

class NewickFileReader {
 public:
  explicit NewickFileReader(Scanner& in) : in_(in) {}

  void read(const TreeSink& sink) {
    while (!(header_ && trees_ == header_->trees)) {
      const std::string_view prefix = in_.skip_filler();
      if (in_.done() || (trees_ > 0 && in_.rest().starts_with("//"))) return;
      if (in_.peek() == '(' && !in_free_text_) {
        sink(read_tree(prefix));
      } else if (trees_ == 0) {
        skip_heading();
      } else {
        skip_free_text();
      }
    }
  }

 private:
  ParsedTree read_tree(std::string_view prefix) {
    ParsedTree tree = read_newick(in_, prefix);
    ++trees_;
    std::size_t tips = 0;
    for (int v = 0; v < tree.node_count(); ++v) tips += tree.is_tip(v) ? 1 : 0;
    if (header_ && tips != header_->tips) {
      in_.fail(header_->place, fmt::format("the header gives {} tips, but tree {} has {}. Correct "
                                           "the tree or the header.",
                                           header_->tips, trees_, tips));
    }
    const std::string_view after = in_.rest().substr(0, in_.rest().find_first_of(";\n"));
    if (!trim(after).starts_with('(') && !trim(after).starts_with("//") &&
        after.find('[') == std::string_view::npos && looks_like_calibration(after)) {
      in_.fail(after, "a calibration after the end of the tree. Put it before the ';'.");
    }
    return tree;
  }

  /// PATHd8 and others keep their calibrations in lines beside the tree.
  std::string_view take_text_line() {
    const std::string_view line = trim(in_.take_line());
    const std::string word = to_upper(line.substr(0, line.find_first_of(" \t:=")));
    if ((word == "MRCA" || word == "FIXAGE" || word == "CONSTRAIN" || word == "CALIBRATE") &&
        line.find('=') != std::string_view::npos) {
      in_.fail(line, fmt::format("{} is another program's calibration, which is not read. Remove "
                                 "the line, and give its ages under \"calibrations\".",
                                 excerpt(line)));
    }
    return line;
  }

  /// Skips the header, "tree NAME =" or a line of title.
  void skip_heading() {
    const std::string_view lead = in_.rest().substr(0, in_.rest().find_first_of("([\n"));
    if (const auto header = to_tree_file_header(lead); header || trim(lead).ends_with('=')) {
      if (header) header_ = header;
      in_.take(lead.size());
      return;
    }
    const std::string_view line = take_text_line();
    const auto opened = std::ranges::count(line, '(');
    const bool remark = line.starts_with('#') || line.starts_with("//");
    if (!remark &&
        (opened != std::ranges::count(line, ')') || (opened > 0 && line.ends_with(';')))) {
      in_.fail(line, fmt::format("a tree must start with '(', but this line starts with {}. Add "
                                 "the '(' or remove the text before it.",
                                 excerpt(line)));
    }
  }

  /// Notes may start with a bracket too, so among them a tree must end on its line, unless the
  /// header promises one.
  void skip_free_text() {
    const std::string_view lead = in_.rest().substr(0, in_.rest().find_first_of("([\n"));
    if (trim(lead).ends_with('=')) {
      in_.take(lead.size());
      in_free_text_ = false;
      return;
    }
    const std::string_view line = take_text_line();
    in_free_text_ = !line.starts_with('(') || !(header_ || line.ends_with(';'));
    if (!in_free_text_) in_.move_to(line);
  }

  Scanner& in_;
  std::optional<TreeFileHeader> header_;
  std::size_t trees_ = 0;
  bool in_free_text_ = false;
};

}  // namespace

void read_newick_file(Scanner& in, const TreeSink& sink) { NewickFileReader(in).read(sink); }

}  // namespace stemcrown::reading
