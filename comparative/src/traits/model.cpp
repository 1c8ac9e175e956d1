#include "stemcrown/traits/model.hpp"

#include <algorithm>

namespace stemcrown::traits {

Phylogeny::Phylogeny(const Tree& shape, std::vector<double> durations)
    : tree(&shape),
      lengths(std::move(durations)),
      depths(node_depths(shape, lengths)),
      height(std::ranges::max(depths)) {
  lengths[shape.root()] = 0;
  for (int tip = 0; tip < shape.tip_count(); ++tip)
    ultrametric &= depths[tip] >= (1 - kHeightRounding) * height;
}

Painting::Painting(std::span<const int> by_node, std::vector<std::string> regime_names)
    : names(std::move(regime_names)) {
  for (const int regime : by_node) {
    starts.push_back(static_cast<int>(segments.size()));
    segments.push_back({regime, 1});
  }
  if (by_node.empty()) {
    segments.push_back({0, 1});
  } else {
    starts.push_back(static_cast<int>(segments.size()));
  }
}

Data Data::complete() const {
  std::vector<int> rows;
  Data kept;
  for (int row = 0; row < values.rows(); ++row) {
    if (values.row(row).hasNaN()) continue;
    rows.push_back(row);
    kept.tips.push_back(tips[row]);
  }
  const auto pick = [&](const Matrix& all) {
    return all.size() == 0 ? Matrix() : Matrix(all(rows, Eigen::indexing::all));
  };
  kept.values = pick(values);
  kept.errors = pick(errors);
  kept.predictors = pick(predictors);
  return kept;
}

Vector Data::centre() {
  Vector means(values.cols());
  for (int trait = 0; trait < means.size(); ++trait) {
    auto column = values.col(trait).array();
    means[trait] =
        column.isNaN().select(0, column).sum() / static_cast<double>(column.isFinite().count());
    column -= means[trait];
  }
  return means;
}

}  // namespace stemcrown::traits
