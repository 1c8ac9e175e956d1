#include "hessian/length_hessian.hpp"

#include <Eigen/Core>

#include "hessian/tile_pruning.hpp"
#include "stemcrown/likelihoods/vector_math.hpp"

namespace stemcrown {

// A site of likelihood L adds L''/L, less the product of its scores L'/L.
std::vector<double> length_hessian(const SitePatterns& patterns, const BlockTree& tree,
                                   const SubstitutionParameters& parameters,
                                   std::span<const double> lengths, const Pulse& pulse) {
  // Scores are gathered for this many sites before they are multiplied.
  constexpr int kBatchSites = 16 * kTileSites;
  constexpr int kRowsAtOnce = 12;
  const int size = tree.branch_count();
  TilePruning pruning(patterns, tree, parameters.category_count());
  const TilePruning::Process process = pruning.make_process(parameters, lengths);
  std::vector<double> entries(static_cast<std::size_t>(size) * size);
  auto hessian = Eigen::MatrixXd::Map(entries.data(), size, size);
  AlignedDoubles scores(static_cast<std::size_t>(size) * kBatchSites);
  auto by_site = Eigen::ArrayXXd::Map(scores.data(), kBatchSites, size);
  for (int first = 0; first < patterns.pattern_count(); first += kBatchSites) {
    int at = 0;
    for (; at < kBatchSites && first + at < patterns.pattern_count(); at += kTileSites) {
      pulse({"site patterns in the Hessian", first + at, patterns.pattern_count()});
      pruning.load(first + at);
      pruning.ascend(process);
      pruning.descend(process, &by_site(at, 0), kBatchSites);
      pruning.add_second_derivatives(process, entries.data());
      const auto roots =
          Eigen::Array<double, kTileSites, 1>(pruning.weights().data()).sqrt().eval();
      by_site.middleRows<kTileSites>(at).colwise() *= roots;
    }
    for (int i = 0; i < size; i += kRowsAtOnce) {
      const double* rows = &by_site(0, i);
      vector_math::add_dot_products({rows, std::min(kRowsAtOnce, size - i), kBatchSites},
                                    {rows, size - i, kBatchSites}, at, -1, &hessian(i, i), size);
    }
  }
  hessian.triangularView<Eigen::StrictlyUpper>() = hessian.transpose();
  return entries;
}

}  // namespace stemcrown
