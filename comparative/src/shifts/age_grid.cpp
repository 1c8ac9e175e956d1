#include "shifts/age_grid.hpp"

namespace stemcrown {
namespace {

constexpr int kGaussPoints = 4;
using PanelValues = Eigen::Matrix<double, kGaussPoints, 1>;
using PanelMap = Eigen::Matrix<double, kGaussPoints, kGaussPoints>;
using GridCurve = AgeGrid::Curve;

struct GaussRule {
  PanelValues points{0.0694318442029737124, 0.3300094782075718676, 0.6699905217924281324,
                     0.9305681557970262876};
  PanelValues weights{0.1739274225687269287, 0.3260725774312730713, 0.3260725774312730713,
                      0.1739274225687269287};
  // From values times their weights to the integral up to each point, and to that down to it.
  PanelMap rising;
  PanelMap falling;

  GaussRule() {
    for (int i = 0; i < kGaussPoints; ++i) {
      for (int j = 0; j < kGaussPoints; ++j) {
        // The rule itself integrates Lagrange's polynomial of point j from 0 to point i.
        Eigen::Array<double, kGaussPoints, 1> terms = points[i] * weights.array();
        for (int k = 0; k < kGaussPoints; ++k) {
          if (k != j) terms *= (points[i] * points.array() - points[k]) / (points[j] - points[k]);
        }
        rising(i, j) = terms.sum() / weights[j];
      }
    }
    falling = 1 - rising.array();
  }
};

const GaussRule& gauss_rule() {
  static const GaussRule rule;
  return rule;
}

auto on_panels(const Eigen::ArrayXd& by_point, int first, int end) {
  return by_point.segment(kGaussPoints * first, kGaussPoints * (end - first));
}

// Turns masses at the points into their running integral, from the young end or the old.
void integrate_curve(GridCurve& curve, bool rises) {
  const double total = curve.values.sum();
  const double scale = 1 / total;
  curve.log_scale += std::log(total);
  const PanelMap map = scale * (rises ? gauss_rule().rising : gauss_rule().falling);
  const int panels = curve.end - curve.first;
  double before = 0;
  for (int i = 0; i < panels; ++i) {
    Eigen::Map<PanelValues> panel(&curve.values[kGaussPoints * (rises ? i : panels - 1 - i)]);
    const PanelValues masses = panel;
    panel = (map * masses).array() + before;
    before += scale * masses.sum();
  }
}

// `curve` must not reach to the side where the integral is 0.
void multiply_by_integral(GridCurve& curve, const GridCurve& integral) {
  curve.log_scale += integral.log_scale;
  const int first = std::max(curve.first, integral.first);
  const int end = std::min(curve.end, integral.end);
  if (first >= end) return;
  curve.values.segment(kGaussPoints * (first - curve.first), kGaussPoints * (end - first)) *=
      on_panels(integral.values, first - integral.first, end - integral.first);
}

// Splits the panels between the edges until each is fine enough.
void refine_edges(std::vector<double>& edges,
                  const std::function<bool(double, double)>& is_too_wide) {
  std::vector<double> waiting(edges.rbegin(), edges.rend() - 1);
  edges.resize(1);
  while (!waiting.empty()) {
    const double low = edges.back();
    if (panel::can_split(low, waiting.back()) && is_too_wide(low, waiting.back())) {
      waiting.push_back((low + waiting.back()) / 2);
    } else {
      edges.push_back(waiting.back());
      waiting.pop_back();
    }
  }
}

void resolve_weight(std::vector<double>& edges, const CalibratedTree::SkeletonNode& node) {
  constexpr double kUnresolved = 1e-6;
  Product product;
  product.multiply(*node.weight);
  const double log_total = cumulate(product, node.lower, node.upper, 1e-3).at(kInfinity);
  const auto mass = [&](double low, double high) {
    double sum = 0;
    for (int i = 0; i < kGaussPoints; ++i) {
      sum += gauss_rule().weights[i] *
             std::exp(node.weight->at(std::lerp(low, high, gauss_rule().points[i])) - log_total);
    }
    return sum * (high - low);
  };
  refine_edges(edges, [&](double low, double high) {
    const double middle = (low + high) / 2;
    return low >= node.lower && high <= node.upper &&
           std::abs(mass(low, high) - mass(low, middle) - mass(middle, high)) > kUnresolved;
  });
}

}  // namespace

std::vector<double> AgeGrid::edges_for(const ExactPrior& typical,
                                       std::span<const double> shift_ages) {
  const CalibratedTree& calibrated = typical.calibrated();
  std::vector<double> edges(shift_ages.begin(), shift_ages.end());
  for (const auto& node : calibrated.skeleton()) {
    edges.insert(edges.end(), {node.lower, node.upper});
    for (const DensityPtr& density : node.densities)
      std::ranges::copy(density->landmarks(), std::back_inserter(edges));
  }
  edges = cuts_between(0, calibrated.skeleton().back().upper, std::move(edges));
  const double narrowest = calibrated.time_scale() / 200;
  refine_edges(edges,
               [&](double low, double high) { return high - low > std::max(narrowest, low / 3); });
  // A subtree's integral grows like F to the power of its nodes, which is steep where calibrations
  // press it down.
  Rng rng = make_rng(0);
  const std::vector<double> ages = typical.draw(rng);
  for (const auto& node : calibrated.skeleton()) {
    if (node.weight && !node.is_fixed()) resolve_weight(edges, node);
    const double age = ages[node.node];
    const double reach =
        std::exp(typical.model().log_cumulative(age) - typical.model().log_density(age)) /
        (calibrated.tree().tips_below(node.node) - 1);
    if (reach > age / 4) continue;
    refine_edges(edges, [&](double low, double high) {
      return high - low > 2 * reach + std::max({0.0, low - age, age - high}) / 2;
    });
  }
  return edges;
}

AgeGrid::AgeGrid(const CalibratedTree& calibrated, std::span<const double> edges, int parts,
                 std::span<const double> shift_ages)
    : calibrated_(calibrated) {
  std::vector<double> points(shift_ages.begin(), shift_ages.end());
  for (const auto& node : calibrated.skeleton()) {
    if (node.is_fixed()) points.push_back(node.lower);
  }
  std::ranges::sort(points);
  for (std::size_t i = 1; i < edges.size(); ++i) {
    for (int part = 1; part <= parts; ++part) {
      const double high = std::lerp(edges[i - 1], edges[i], 1.0 * part / parts);
      if (highs_.empty() || high > highs_.back()) highs_.push_back(high);
    }
    if (std::ranges::binary_search(points, edges[i])) highs_.push_back(edges[i]);
  }
  lows_ = {0};
  lows_.insert(lows_.end(), highs_.begin(), highs_.end() - 1);
  ages_.resize(kGaussPoints * std::ssize(lows_));
  widths_.resize(ages_.size());
  for (int i = 0; i < std::ssize(lows_); ++i) {
    const double width = highs_[i] - lows_[i];
    ages_.segment<kGaussPoints>(kGaussPoints * i) = lows_[i] + width * gauss_rule().points.array();
    widths_.segment<kGaussPoints>(kGaussPoints * i) = width * gauss_rule().weights;
  }
  for (const auto& node : calibrated.skeleton()) {
    int& first_place = first_places_.emplace_back(static_cast<int>(weights_.size()));
    for (const int child : calibrated.tree().children(node.node)) {
      if (const int place = calibrated.skeleton_place(child); place >= 0)
        first_place = std::min(first_place, first_places_[place]);
    }
    if (node.is_fixed()) {
      weights_.push_back(stem(node.node, node.lower));
      weights_.back().values = gauss_rule().weights;
      continue;
    }
    Curve& weight = weights_.emplace_back(Curve{panel_from(node.lower), panel_from(node.upper)});
    weight.values = on_panels(widths_, weight.first, weight.end);
    if (!node.weight) continue;
    Eigen::ArrayXd logs = on_panels(ages_, weight.first, weight.end);
    for (int i = 0; i < logs.size(); ++i)
      logs[i] = weight.values[i] > 0 ? node.weight->at(logs[i]) : -kInfinity;
    weight.log_scale = logs.maxCoeff();
    weight.values *= (logs - weight.log_scale).unaryExpr([](double x) { return std::exp(x); });
  }
}

// The first panel that reaches beyond the age.
int AgeGrid::panel_from(double age) const {
  return static_cast<int>(std::ranges::upper_bound(highs_, age) - highs_.begin());
}

int AgeGrid::panel_of_point(double age) const { return panel_from(age) - 1; }

// That of the nearest ancestor on the skeleton, which says how old the stem of v can be.
const AgeGrid::Curve& AgeGrid::weight_above(int v) const {
  const Tree& tree = calibrated_.tree();
  if (v != tree.root()) v = tree.parent(v);
  while (calibrated_.skeleton_place(v) < 0) v = tree.parent(v);
  return weights_[calibrated_.skeleton_place(v)];
}

// The panels on which a shift above v can lie, without values.
AgeGrid::Curve AgeGrid::stem(int v, std::optional<double> age) const {
  if (age) return {panel_of_point(*age), panel_of_point(*age) + 1};
  const int place = calibrated_.skeleton_place(v);
  return {place < 0 ? 0 : weights_[place].first, weight_above(v).end};
}

AgeGrid::Curve AgeGrid::node_term(const Pass& pass, int v) const {
  const int place = calibrated_.skeleton_place(v);
  Curve term = place < 0 ? stem(v, std::nullopt) : weights_[place];
  if (place < 0) term.values = on_panels(widths_, term.first, term.end);
  const auto single = on_panels(pass.single, term.first, term.end);
  term.values *= single;
  const bool is_root = v == calibrated_.tree().root();
  const std::optional<double> origin = calibrated_.origin();
  if (is_root && !origin) {
    term.values *= single;
    return term;
  }
  term.log_scale += std::log(pass.rates.birth);  // At constant rates, f is p1 times that.
  if (is_root) term.log_scale += BirthDeath({pass.rates}).log_single_descendant(*origin);
  return term;
}

void AgeGrid::multiply_by_subtree(Curve& curve, const Pass& pass, int v) const {
  if (const int place = calibrated_.skeleton_place(v); place >= 0)
    return multiply_by_integral(curve, pass.below[place - pass.first_place]);
  int power = calibrated_.tree().tips_below(v) - 1;
  if (power == 0) return;
  const double top = pass.cumulative[kGaussPoints * curve.end - 1];
  curve.log_scale += power * std::log(top) - calibrated_.log_subtree_sizes(v);
  Eigen::ArrayXd base = on_panels(pass.cumulative, curve.first, curve.end) * (1 / top);
  for (;; base *= base) {
    if (power % 2 == 1) curve.values *= base;
    power /= 2;
    if (power == 0) return;
  }
}

AgeGrid::Pass AgeGrid::pass(const Epoch& rates, int v) const {
  // With E = exp(-|net| age) and G = sampling birth (1 - E) / |net|, the odds F / (1 - F) are G, or
  // G / E if the net rate is positive. Nothing overflows in this form.
  const auto ages = on_panels(ages_, 0, weight_above(v).end);
  const double net = rates.birth - rates.death;
  const double pace = std::abs(net);
  Pass found{rates, (-pace * ages).max(-300).exp(), {}};
  Eigen::ArrayXd& decay = found.single;
  Eigen::ArrayXd& growth = found.cumulative = (1 - decay) * (1 / pace);
  for (int i = 0; i < ages.size() && pace * ages[i] < 1e-3; ++i) {
    const double x = pace * ages[i];
    growth[i] = ages[i] * (1 - x / 2 * (1 - x / 3 * (1 - x / 4)));
  }
  const double seen = rates.survival * rates.birth;
  const double grows = net > 0 ? 1 : 0;
  for (int i = 0; i < ages.size(); ++i) {
    const double share = 1 / (seen * growth[i] + grows * decay[i] + (1 - grows));
    growth[i] *= seen * share;
    decay[i] *= rates.survival * share * share;
  }
  const int last = calibrated_.skeleton_place(v);
  if (last < 0) return found;
  found.first_place = first_places_[last];
  found.below.reserve(last + 1 - found.first_place);
  for (int place = found.first_place; place <= last; ++place) {
    const int node = calibrated_.skeleton()[place].node;
    Curve term = node_term(found, node);
    for (const int child : calibrated_.tree().children(node))
      multiply_by_subtree(term, found, child);
    integrate_curve(term, true);
    found.below.push_back(std::move(term));
  }
  return found;
}

double AgeGrid::log_likelihood(const Pass& whole) { return whole.below.back().log_scale; }

AgeGrid::Curve AgeGrid::outside(const Pass& whole, Descent& descent, int v,
                                std::optional<double> age) const {
  const Tree& tree = calibrated_.tree();
  std::vector<int> path;
  for (int w = v; w != kNoNode; w = tree.parent(w)) path.push_back(w);
  if (descent.empty()) descent.emplace_back(tree.root(), Curve());
  std::ranges::reverse(path);
  while (descent.size() > path.size() || descent.back().first != path[descent.size() - 1])
    descent.pop_back();
  for (const int w : std::span(path).subspan(descent.size())) {
    Curve term = node_term(whole, tree.parent(w));
    multiply_by_subtree(term, whole, tree.sibling(w));
    multiply_by_integral(term, descent.back().second);
    integrate_curve(term, false);
    descent.emplace_back(w, std::move(term));
  }
  Curve found = stem(v, age);
  found.values = gauss_rule().weights;
  if (!age) found.values = on_panels(widths_, found.first, found.end);
  found.values /= on_panels(whole.single, found.first, found.end);
  multiply_by_integral(found, descent.back().second);
  return found;
}

AgeGrid::Curve AgeGrid::inside(const Pass& pass, int v, std::optional<double> age) const {
  Curve found = stem(v, age);
  found.values = on_panels(pass.single, found.first, found.end);
  multiply_by_subtree(found, pass, v);
  return found;
}

double AgeGrid::log_sum(const Curve& outside, const Curve& inside) {
  return outside.log_scale + inside.log_scale + std::log((outside.values * inside.values).sum());
}

}  // namespace stemcrown
