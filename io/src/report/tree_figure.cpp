#include "stemcrown/report/tree_figure.hpp"

#include <fmt/format.h>

#include <queue>
#include <unordered_map>

#include "report/geology.hpp"
#include "stemcrown/core/numeric.hpp"

namespace stemcrown::report {
namespace {

constexpr double kFigureWidth = 940;
constexpr double kColumnWidth = 64;
constexpr std::size_t kLongestLabel = 42;

class TreePainter {
 public:
  TreePainter(const TreeView& view, const TreeArt& art, bool labelled)
      : view_(view), tree_(view.tree()), art_(art), labelled_(labelled) {
    for (const int v : view.nodes()) {
      if (!view.is_open(v)) rows_.push_back(v);
      oldest_ = std::max(oldest_, art.ages[v]);
    }
    const double root_age = oldest_;
    for (const auto& [v, node] : art.nodes) {
      if (labelled && view.shows(v)) oldest_ = std::max(oldest_, std::min(node.high, 2 * root_age));
    }
    oldest_ = oldest_ > 0 ? 1.04 * oldest_ : 1;
    std::ranges::sort(rows_, {}, [&](int v) { return tree_.first_tip(v); });
    const auto count = static_cast<double>(rows_.size());
    row_height_ = labelled ? std::clamp(480 / count, 14.0, 44.0) : 800 / count;
    std::size_t longest = 0;
    for (const int v : rows_) longest = std::max(longest, labelled ? label(v).size() : 0);
    bars_ = labelled ? kColumnWidth * static_cast<double>(art.columns.size()) : 0;
    right_ =
        kFigureWidth - 20 - 6.3 * static_cast<double>(std::min(longest, kLongestLabel)) - bars_;
    top_ = 12 + Svg::legend_height(kFigureWidth - 2 * kLeft, art.legend) + (bars_ > 0 ? 14 : 0);
    bottom_ = top_ + count * row_height_;
    for (std::size_t i = 0; i < rows_.size(); ++i) y_[rows_[i]] = top_ + (i + 0.5) * row_height_;
    for (const int v : view.nodes()) {
      if (view.is_open(v)) y_[v] = (y_[tree_.left(v)] + y_[tree_.right(v)]) / 2;
    }
  }

  std::string paint() {
    Svg svg(kFigureWidth, bottom_ + 66, "The tree");
    svg.legend({kLeft, 2}, kFigureWidth - 2 * kLeft, art_.legend);
    paint_axis(svg);
    for (const int v : view_.nodes()) paint_branch(svg, v);
    if (!labelled_) return svg.finish();
    for (const auto& [v, node] : art_.nodes) {
      if (view_.shows(v)) paint_node(svg, v, node);
    }
    for (const int v : rows_) {
      svg.text({(bars_ > 0 || !tree_.is_tip(v) ? right_ + bars_ : x(art_.ages[v])) + 6, y_[v]},
               label(v));
    }
    for (std::size_t c = 0; c < art_.columns.size(); ++c) {
      paint_column(svg, art_.columns[c], right_ + 6 + kColumnWidth * static_cast<double>(c));
    }
    return svg.finish();
  }

 private:
  static constexpr double kLeft = 20;

  double x(double age) const { return std::lerp(right_, kLeft, std::min(age / oldest_, 1.0)); }

  std::string label(int v) const {
    const std::string& first = art_.tip_names[tree_.first_tip(v)];
    if (tree_.is_tip(v)) return shorten(first, kLongestLabel);
    return fmt::format("{} and {} more", shorten(first, kLongestLabel - 16),
                       tree_.tips_below(v) - 1);
  }

  void paint_axis(Svg& svg) const {
    using enum Svg::Anchor;
    double level = bottom_ + 4;
    const std::optional<double> scale = million_years_in(art_.unit);
    if (scale) {
      for (const Stratum& stratum : strata(oldest_ * *scale)) {
        const double from = x(stratum.old / *scale);
        const double to = x(stratum.young / *scale);
        svg.box({from, top_}, {to, level}, stratum.colour, 0.13);
        svg.box({from, level}, {to, level + 18}, stratum.colour, 0.85, stratum.name);
        const auto room = static_cast<std::size_t>((to - from) / 6);
        if (room >= 3)
          svg.text({(from + to) / 2, level + 9}, shorten(stratum.name, room), kMiddle, 10);
      }
      level += 18;
    }
    svg.line({kLeft, level}, {right_, level}, kFaint);
    for (const double age : ticks(0, oldest_, 7)) {
      svg.line({x(age), level}, {x(age), level + 4}, kFaint);
      if (!scale) svg.line({x(age), top_}, {x(age), level}, "#eeeeee");
      svg.text({x(age), level + 13}, fmt::format("{:.6g}", age), kMiddle);
    }
    svg.text({(kLeft + right_) / 2, level + 31},
             art_.unit.empty() ? art_.axis : fmt::format("{} ({})", art_.axis, art_.unit), kMiddle);
  }

  void paint_branch(Svg& svg, int v) {
    const bool coloured = !art_.branch_colours.empty();
    const std::string ink = coloured ? art_.branch_colours[v] : kInk;
    const Point own{x(art_.ages[v]), y_[v]};
    if (!tree_.is_tip(v) && !view_.is_open(v)) {
      const double half = 0.45 * row_height_;
      svg.area(std::array{own, Point{right_, own.y - half}, Point{right_, own.y + half}}, ink,
               labelled_ ? 0.25 : 1);
    }
    if (v == tree_.root()) return;
    const Point above{x(art_.ages[tree_.parent(v)]), y_[tree_.parent(v)]};
    svg.line(std::array{above, Point{above.x, own.y}, own}, ink,
             labelled_ ? (coloured ? 2.2 : 1.1) : 0.4);
  }

  void paint_node(Svg& svg, int v, const TreeArt::Node& node) {
    const double y = y_[v];
    if (!node.density.empty()) {
      const double peak = std::ranges::max(node.density, {}, &Point::y).y;
      Curve shape;
      for (const Point& point : node.density) {
        shape.push_back({x(point.x), y - 0.75 * row_height_ * point.y / peak});
      }
      svg.area(shape, node.colour, 0.3, node.tip);
    }
    if (node.high > node.low) {
      svg.box({x(node.high), y - 1.5}, {x(node.low), y + 1.5}, node.colour, 0.65, node.tip);
    }
    svg.dot({x(art_.ages[v]), y}, node.badge.empty() ? 2.5 : 4, node.colour, node.tip);
    if (!node.badge.empty()) {
      svg.text({x(art_.ages[v]) - 5, y + 9}, shorten(node.badge, 20), Svg::Anchor::kEnd, 10,
               node.colour);
    }
  }

  // A folded clade shows the mean of its tips.
  void paint_column(Svg& svg, const TreeArt::Column& column, double from) {
    double low = kInfinity;
    double high = -kInfinity;
    for (const double value : column.values) {
      low = std::fmin(low, value);
      high = std::fmax(high, value);
    }
    svg.text({from, top_ - 8}, shorten(column.name, 10), Svg::Anchor::kStart, 10);
    for (const int v : rows_) {
      double sum = 0;
      int count = 0;
      for (const double value :
           std::span(column.values).subspan(tree_.first_tip(v), tree_.tips_below(v))) {
        sum += std::isnan(value) ? 0 : value;
        count += std::isnan(value) ? 0 : 1;
      }
      if (count == 0) continue;
      const double share = high > low ? (sum / count - low) / (high - low) : 1;
      svg.box({from, y_[v] - 4}, {from + 2 + share * (kColumnWidth - 10), y_[v] + 4},
              art_.branch_colours.empty() ? kFaint : art_.branch_colours[v], 0.8,
              fmt::format("{}: {:.4g}", column.name, sum / count));
    }
  }

  const TreeView& view_;
  const Tree& tree_;
  const TreeArt& art_;
  bool labelled_;
  std::vector<int> rows_;
  std::unordered_map<int, double> y_;
  double oldest_ = 0;
  double row_height_ = 0;
  double bars_ = 0;
  double right_ = 0;
  double top_ = 0;
  double bottom_ = 0;
};

}  // namespace

TreeView::TreeView(const Tree& tree, std::span<const int> wanted, int most_rows)
    : tree_(tree), open_(tree.node_count()), nodes_{tree.root()} {
  constexpr int kFavour = 20;
  std::vector<bool> leads_there(tree.node_count());
  for (const int node : wanted) {
    for (int v = tree.parent(node); v != kNoNode && !leads_there[v]; v = tree.parent(v)) {
      leads_there[v] = true;
    }
  }
  std::priority_queue<std::pair<int, int>> folded;
  folded.emplace(0, tree.root());
  for (int rows = 1; rows < most_rows && !folded.empty(); ++rows) {
    const int v = folded.top().second;
    folded.pop();
    open_[v] = true;
    for (const int child : tree.children(v)) {
      nodes_.push_back(child);
      if (tree.is_tip(child)) continue;
      folded.emplace(tree.tips_below(child) * (leads_there[child] ? kFavour : 1), child);
    }
  }
  std::ranges::sort(nodes_);
}

std::string draw_tree(const TreeView& view, const TreeArt& art) {
  return TreePainter(view, art, true).paint();
}

std::string draw_outline(const Tree& tree, const TreeArt& art) {
  constexpr int kOutlineRows = 1600;
  return TreePainter(TreeView(tree, {}, kOutlineRows), art, false).paint();
}

}  // namespace stemcrown::report
