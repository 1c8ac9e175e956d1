#pragma once

#include <string>
#include <vector>

#include "stemcrown/report/tree_figure.hpp"

namespace stemcrown::report {

/// One HTML file that needs no other to be read, and has no scripts. All text is escaped here.
class Page {
 public:
  using Row = std::vector<std::string>;
  struct Figure {
    std::string name;
    std::string svg;
  };
  struct Attachment {
    std::string name;
    std::string text;
  };

  explicit Page(const std::string& title);

  void heading(const std::string& text);
  void paragraph(const std::string& text);
  /// A paragraph that stands under the title, whatever has been added so far.
  void headline(const std::string& text);
  void verdict(bool good, const std::string& text);
  /// The first row is the header.
  void table(const std::vector<Row>& rows);
  /// `name` is that of the figure's own file. Small figures stand side by side.
  void figure(const std::string& name, std::string svg);
  /// The tree as viewed and, if that folds some clades, its outline too.
  void tree(const std::string& name, const TreeView& view, const TreeArt& art);
  /// A file to write beside the page, and a link to it followed by `about`.
  void attach(const std::string& name, std::string text, const std::string& about);

  /// The warnings stand under the title, but for any that the page has already.
  std::string html(const std::vector<std::string>& warnings = {}) const;
  const std::vector<Figure>& figures() const { return figures_; }
  const std::vector<Attachment>& attachments() const { return attachments_; }

 private:
  std::string head_;
  std::string html_;
  std::vector<Figure> figures_;
  std::vector<Attachment> attachments_;
};

}  // namespace stemcrown::report
