#include "stemcrown/core/joint_draw.hpp"

#include <ranges>

#include "joint_kernel.hpp"
#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

// The weights start with the Jacobian of log age.
void lay_points(double age, AgeGrid grid, AgePoints& points) {
  int current = 0;
  if (grid.spacing > 0) {
    const double place =
        std::floor((std::log(age) - grid.centre) / grid.spacing) + kAgePoints / 2.0;
    current = static_cast<int>(place - kAgePoints * std::floor(place / kAgePoints));
  }
  const double factor = std::exp(grid.spacing);
  points.age[current] = age;
  for (int i = current + 1; i < kAgePoints; ++i) points.age[i] = points.age[i - 1] * factor;
  for (int i = current - 1; i >= 0; --i) points.age[i] = points.age[i + 1] / factor;
  for (int i = 0; i < kAgePoints; ++i) points.shift[i] = (i - current) * grid.spacing;
  points.level.fill(0);
  points.log_weight = points.shift;
}

// Leaves only one point, in every place.
void keep_point(AgePoints& points, int i) {
  for (AgePoints::Row* row : {&points.age, &points.shift, &points.level})
    row->fill(double{(*row)[i]});
  points.log_weight.fill(0);
}

// The share of the weights that lies after a point, with this part of its own. It is above 0, so
// that it never picks a point without weight.
double share_above(const AgePoints::Row& log_weights, int point, double part) {
  const double top = std::ranges::max(log_weights);
  double above = 0;
  double total = 0;
  for (int i = 0; i < kAgePoints; ++i) {
    const double weight = std::exp(log_weights[i] - top);
    total += weight;
    if (i >= point) above += i == point ? part * weight : weight;
  }
  return std::max(above / total, 1e-300);
}

}  // namespace

void JointDraw::weigh_upwards(int top, std::span<const double> ages, std::span<const AgeGrid> grids,
                              const AgeTerms& terms) {
  const JointKernel& kernel = joint_kernel();
  for (const int v : tree_.internal_nodes(top)) {
    lay_points(ages[v], grids[v], points(v));
    terms.weigh_node(v, points(v));
    for (const int child : tree_.children(v)) {
      if (tree_.is_tip(child)) {
        AgePoints tip{};
        tip.age.fill(ages[child]);
        kernel.weigh_pairs(terms, child, points(v), tip, points(v).log_weight);
      } else {
        kernel.sum_over_child(terms, child, points(v), points(child));
      }
    }
  }
}

void JointDraw::redraw(int top, std::span<double> ages, std::span<const AgeGrid> grids,
                       const AgeTerms& terms, Rng& rng) {
  const JointKernel& kernel = joint_kernel();
  weigh_upwards(top, ages, grids, terms);
  if (top != tree_.root()) {
    const int above = tree_.parent(top);
    lay_points(ages[above], {0, 0}, points(above));
    terms.weigh_node(above, points(above));
  }
  for (const int v : std::views::reverse(tree_.internal_nodes(top))) {
    AgePoints& here = points(v);
    if (v != tree_.root())
      kernel.weigh_pairs(terms, v, points(tree_.parent(v)), here, here.log_weight);
    keep_point(here, kernel.pick(here.log_weight, draw_uniform(rng)));
    ages[v] = here.age[0];
  }
}

// A draw turns one uniform number for each node into the ages. This draws those numbers given the
// ages, and turns 1 less each of them into new ones.
void JointDraw::mirror(std::span<double> ages, std::span<const AgeGrid> grids,
                       const AgeTerms& terms, Rng& rng) {
  const JointKernel& kernel = joint_kernel();
  weigh_upwards(tree_.root(), ages, grids, terms);
  earlier_.resize(points_.size());
  for (const int v : std::views::reverse(tree_.internal_nodes())) {
    AgePoints& here = points(v);
    AgePoints& before = earlier_[v - tree_.tip_count()] = here;
    if (v != tree_.root()) {
      const int parent = tree_.parent(v);
      kernel.weigh_pairs(terms, v, earlier_[parent - tree_.tip_count()], before, before.log_weight);
      kernel.weigh_pairs(terms, v, points(parent), here, here.log_weight);
    }
    const auto current = static_cast<int>(std::ranges::find(here.shift, 0.0) - here.shift.begin());
    const double part = share_above(before.log_weight, current, draw_uniform(rng));
    keep_point(before, current);
    keep_point(here, kernel.pick(here.log_weight, part));
    ages[v] = here.age[0];
  }
}

}  // namespace stemcrown
