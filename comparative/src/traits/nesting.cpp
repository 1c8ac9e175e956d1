#include "stemcrown/traits/nesting.hpp"

#include <algorithm>

namespace stemcrown::traits {
namespace {

bool is_same(const Matrix& a, const Matrix& b) { return a.size() == b.size() && a == b; }

template <typename Value>
bool is_as_free(const std::optional<Value>& inner, const std::optional<Value>& outer) {
  return !outer || (inner && is_same(*inner, *outer));
}

Family::Pull form_of(const Family& family) {
  if (!family.pull) return family.pull_form;
  if (!family.pull->isDiagonal(0)) return Family::Pull::kFull;
  return family.pull->diagonal().isConstant((*family.pull)(0, 0), 0) ? Family::Pull::kScalar
                                                                     : Family::Pull::kDiagonal;
}

bool process_is_nested(const Family& inner, const Family& outer) {
  using Root = Family::Root;
  if (inner.kind == outer.kind) {
    return is_as_free(inner.pull, outer.pull) && form_of(inner) <= form_of(outer) &&
           inner.drift <= outer.drift &&
           (inner.root == outer.root ||
            (inner.root == Root::kOptimum && outer.root == Root::kFree));
  }
  // Brownian motion is OU with no pull, and integrated OU with an infinite one.
  if (inner.kind != Model::Kind::kBrownian || outer.pull || inner.drift > outer.drift) return false;
  return outer.kind == Model::Kind::kOu ? outer.root != Root::kStationary && !outer.optimum
                                        : !outer.sigma2;
}

}  // namespace

std::vector<int> enclosing_regimes(const Painting& fine, const Painting& coarse, int node_count) {
  std::vector<int> within(fine.size(), -1);
  for (int v = 0; v < node_count; ++v) {
    const auto own = fine.along(v);
    const auto other = coarse.along(v);
    constexpr auto kShare = &Painting::Segment::share;
    if (other.size() > 1 && !std::ranges::equal(own, other, {}, kShare, kShare)) return {};
    for (std::size_t i = 0; i < own.size(); ++i) {
      const int regime = other[other.size() > 1 ? i : 0].regime;
      const int before = std::exchange(within[own[i].regime], regime);
      if (before >= 0 && before != regime) return {};
    }
  }
  std::ranges::replace(within, -1, 0);
  return within;
}

Model as_start(const Model& model, const Family& inner, const Family& outer,
               const Phylogeny& phylogeny) {
  Model start = model;
  start.regimes.clear();
  for (const int regime :
       enclosing_regimes(outer.painting, inner.painting, phylogeny.tree->node_count())) {
    Model::Regime& own = start.regimes.emplace_back(model.regimes[regime]);
    if (inner.kind == outer.kind || outer.kind != Model::Kind::kIntegratedOu) continue;
    const double pull = FamilyChart::kStrongestIntegratedPull / phylogeny.height;
    own.pull = pull * Matrix::Identity(model.traits(), model.traits());
    own.sigma2 *= pull * pull;
  }
  return start;
}

bool is_nested(const Family& inner, const Family& outer, int node_count) {
  return process_is_nested(inner, outer) && is_as_free(inner.sigma2, outer.sigma2) &&
         is_as_free(inner.root_value, outer.root_value) &&
         is_as_free(inner.optimum, outer.optimum) &&
         (outer.estimates_lambda || (!inner.estimates_lambda && inner.lambda == outer.lambda)) &&
         (outer.estimates_error ? inner.error.isDiagonal(0)
                                : !inner.estimates_error && is_same(inner.error, outer.error)) &&
         inner.targets_differ <= outer.targets_differ && inner.rates_differ <= outer.rates_differ &&
         inner.pulls_differ <= outer.pulls_differ &&
         !enclosing_regimes(outer.painting, inner.painting, node_count).empty();
}

}  // namespace stemcrown::traits
