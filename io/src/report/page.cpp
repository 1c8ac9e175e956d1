#include "stemcrown/report/page.hpp"

#include <fmt/format.h>

namespace stemcrown::report {
namespace {

constexpr const char* kStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white; max-width: 960px;
       margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ddd; }
svg { max-width: 100%; height: auto; vertical-align: top; }
table { border-collapse: collapse; margin: 1em 0; font-size: 13px; }
th, td { padding: 2px 10px; min-width: 3em; text-align: right; border-bottom: 1px solid #eee; }
th:first-child, td:first-child { text-align: left; min-width: 11em; }
.headline { font-weight: 600; }
.good, .bad { padding: .6em 1em; border-left: 5px solid #009e73; background: #eef8f4; }
.bad { border-color: #d55e00; background: #fdf1e8; }
)";

}  // namespace

Page::Page(const std::string& title)
    : head_(fmt::format("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                        "<meta http-equiv=\"Content-Security-Policy\" "
                        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                        "<title>{0}</title><style>{1}</style></head><body>\n<h1>{0}</h1>\n",
                        escape(title), kStyle)) {}

std::string Page::html(const std::vector<std::string>& warnings) const {
  std::string text = head_;
  for (const std::string& warning : warnings) {
    if (html_.find(escape(warning)) == std::string::npos)
      text += "<p class=\"bad\">Warning: " + escape(warning) + "</p>\n";
  }
  return text + html_ + "</body></html>\n";
}

void Page::heading(const std::string& text) { html_ += "<h2>" + escape(text) + "</h2>\n"; }

void Page::paragraph(const std::string& text) { html_ += "<p>" + escape(text) + "</p>\n"; }

void Page::headline(const std::string& text) {
  head_ += "<p class=\"headline\">" + escape(text) + "</p>\n";
}

void Page::verdict(bool good, const std::string& text) {
  html_ += fmt::format("<p class=\"{}\">{}</p>\n", good ? "good" : "bad", escape(text));
}

void Page::table(const std::vector<Row>& rows) {
  html_ += "<table>\n";
  for (const Row& row : rows) {
    html_ += "<tr>";
    for (const std::string& cell : row) {
      html_ += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escape(cell));
    }
    html_ += "</tr>\n";
  }
  html_ += "</table>\n";
}

void Page::figure(const std::string& name, std::string svg) {
  html_ += svg;
  figures_.push_back({name, std::move(svg)});
}

void Page::attach(const std::string& name, std::string text, const std::string& about) {
  html_ += fmt::format("<p><a href=\"{0}\">{0}</a> {1}</p>\n", escape(name), escape(about));
  attachments_.push_back({name, std::move(text)});
}

void Page::tree(const std::string& name, const TreeView& view, const TreeArt& art) {
  figure(name, draw_tree(view, art));
  if (view.is_whole()) return;
  paragraph(fmt::format("Triangles stand for clades. This is the shape of all {} tips:",
                        view.tree().tip_count()));
  figure(name + "-outline", draw_outline(view.tree(), art));
}

}  // namespace stemcrown::report
