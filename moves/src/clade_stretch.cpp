#include "clade_stretch.hpp"

#include "stemcrown/core/log_product.hpp"
#include "stemcrown/core/numeric.hpp"

namespace stemcrown::moves {

double chance_of_stretch(const Tree& tree, int v, Stretch kind) {
  constexpr double kCladesOfASize = 12;
  const double tips = tree.tips_below(v);
  if (tips < 3) return 0;
  if (v == tree.root()) return kind == Stretch::kBend ? 1 : 0;
  // A clade that is hardly larger than its child's adds little.
  const int smaller = std::min(tree.tips_below(tree.left(v)), tree.tips_below(tree.right(v)));
  return std::min(1.0, 3 * smaller / tips) *
         std::min(1.0, kCladesOfASize * tips / tree.tip_count());
}

double stretch(const TimeTree& dated, State& state, int v, Stretch kind, double log_factor) {
  if (kind == Stretch::kScale) return dated.scale(state, v, log_factor);
  const double crown = dated.age(state, v);
  const double factor = std::exp(log_factor);
  LogProduct jacobian;
  for (const int w : dated.tree().internal_nodes(v)) {
    if (w == v || !dated.can_move(state, w) || dated.is_tied(w)) continue;
    const double age = dated.age(state, w);
    const double total = 1 + (factor - 1) * age / crown;
    dated.set_age(state, w, factor * age / total);
    jacobian.multiply(factor / square(total));
  }
  return jacobian.log();
}

}  // namespace stemcrown::moves
