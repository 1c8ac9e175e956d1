#include "stemcrown/likelihoods/hessian/checked_approximation.hpp"

#include <numeric>

#include "stemcrown/likelihoods/hessian/coverage.hpp"
#include "stemcrown/likelihoods/hessian/length_information.hpp"
#include "stemcrown/likelihoods/hessian/mode.hpp"
#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"

namespace stemcrown {
namespace {

// The most by which a quadratic may be expected to move a node, as a share of its height.
constexpr double kMostBias = 0.01;
// Fewer sites than this get no quadratic, and are too few to place a node in one.
constexpr double kFewestSites = 200;

std::vector<int> index_range(int first, int end) {
  std::vector<int> indices(end - first);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

// The change in the exact log-likelihood as each branch alone takes each of its trial lengths.
std::vector<std::vector<double>> scan_branches(const SitePatterns& patterns, const BlockTree& block,
                                               const PartitionFit& fit,
                                               const std::vector<std::vector<double>>& trials) {
  constexpr int kPatternsAtOnce = 2000;  // So that the memory does not grow with the alignment.
  const Tree& tree = patterns.tree();
  std::vector<double> lengths(tree.node_count());
  std::vector<int> branch_of(tree.node_count(), -1);
  std::vector<std::vector<double>> changes;
  for (int i = 0; i < block.branch_count(); ++i) {
    branch_of[block.nodes[i + 1]] = i;
    lengths[block.nodes[i + 1]] = fit.block.lengths[i];
    changes.emplace_back(trials[i].size());
  }
  const auto [left, right] = tree.children(tree.root());
  lengths[left] = lengths[right] = lengths[left] + lengths[right];
  const std::vector<int> order = tree.preorder();
  for (int first = 0; first < patterns.pattern_count(); first += kPatternsAtOnce) {
    const int end = std::min(first + kPatternsAtOnce, patterns.pattern_count());
    SequenceLikelihood exact(std::make_shared<SitePatterns>(patterns, index_range(first, end)),
                             fit.parameters);
    exact.evaluate(lengths);
    for (const int v : std::span(order).subspan(1)) {
      exact.focus(v);
      const int i = branch_of[v];
      for (std::size_t k = 0; i >= 0 && k < trials[i].size(); ++k)
        changes[i][k] += exact.try_branch(trials[i][k]);
    }
    exact.finish_sweep();
  }
  return changes;
}

std::shared_ptr<const QuadraticSurface> shape_surface(const SitePatterns& patterns,
                                                      const BlockTree& block,
                                                      const PartitionFit& fit,
                                                      const LengthInformation& information) {
  const std::vector<double>& best = fit.block.lengths;
  std::vector<std::vector<double>> trials(block.branch_count());
  for (int i = 0; i < block.branch_count(); ++i)
    trials[i] = BranchShape::knots(best[i], information.errors()[i]);
  const std::vector<std::vector<double>> changes = scan_branches(patterns, block, fit, trials);
  QuadraticSurface::Shaped shaped;
  for (int i = 0; i < block.branch_count(); ++i) {
    shaped.slope.push_back(information.slopes()[i]);
    shaped.shapes.emplace_back(best[i], information.errors()[i], shaped.slope[i], changes[i]);
  }
  for (const double entry : information.matrix().reshaped()) shaped.curvature.push_back(-entry);
  return std::make_shared<const QuadraticSurface>(patterns.tree(), fit.block, fit.tip_of_node,
                                                  std::move(shaped));
}

// Divides a partition's patterns into groups that get a surface each, and the rest.
class SiteSorter {
 public:
  SiteSorter(const SitePatterns& whole, const SubstitutionSpec& spec, const ModelMode& mode,
             std::span<const std::string> tip_names)
      : whole_(whole), spec_(spec), mode_(mode), tip_names_(tip_names) {
    waiting_.push_back(index_range(0, whole.pattern_count()));
    while (!waiting_.empty() && is_worthwhile()) {
      const std::vector<int> group = std::move(waiting_.back());
      waiting_.pop_back();
      if (std::ssize(group) == whole.pattern_count()) {
        sort(whole, group);
      } else {
        sort(SitePatterns(whole, group), group);
      }
    }
  }

  Approximation result() {
    if (!is_worthwhile()) return {};
    std::ranges::sort(exact_);
    return {surfaces_, exact_.empty() ? nullptr : std::make_shared<SitePatterns>(whole_, exact_),
            mode_.parameters};
  }

 private:
  // Beyond this little time is saved, and the model's parameters had better be sampled.
  bool is_worthwhile() const { return 2 * std::ssize(exact_) <= whole_.pattern_count(); }

  void keep_exact(const std::vector<int>& group) {
    exact_.insert(exact_.end(), group.begin(), group.end());
  }

  // `group` holds the index in the whole of each of the patterns.
  void sort(const SitePatterns& patterns, const std::vector<int>& group) {
    const double sites = patterns.site_count();
    if (sites < kFewestSites || patterns.sequence_count() < 3) {
      keep_exact(group);
      return;
    }
    const BlockTree block(patterns);
    const std::vector<double> coverage = node_coverage(patterns, block);
    int node = static_cast<int>(std::ranges::min_element(coverage) - coverage.begin());
    if (coverage[node] >= kFewestSites) {
      const std::optional<int> branch = try_surface(patterns, block);
      if (!branch) return;
      node = std::ranges::min({*branch + 1, block.parents[*branch + 1]}, {},
                              [&](int end) { return coverage[end]; });
    }
    // Where most sites cover the node, it is not gaps that hide it.
    if (coverage[node] > sites / 2) {
      keep_exact(group);
      return;
    }
    for (std::vector<int>& part : group_by_coverage(patterns, block, node)) {
      for (int& k : part) k = group[k];
      waiting_.push_back(std::move(part));
    }
  }

  // Adds a surface, or returns the branch that most stands in its way.
  std::optional<int> try_surface(const SitePatterns& patterns, const BlockTree& block) {
    const LengthFit fitted = fit_lengths(patterns, spec_, mode_, tip_names_);
    LengthInformation information(fitted.fit.block);
    information.free_model(fitted.model_rows);
    const std::vector<int> entangled = information.entangled(fitted.fit.converged ? kMostBias : 0);
    if (!entangled.empty()) return entangled[0];
    surfaces_.push_back(shape_surface(patterns, block, fitted.fit, information));
    return std::nullopt;
  }

  const SitePatterns& whole_;
  const SubstitutionSpec& spec_;
  const ModelMode& mode_;
  std::span<const std::string> tip_names_;
  std::vector<std::vector<int>> waiting_;
  std::vector<int> exact_;
  std::vector<std::shared_ptr<const QuadraticSurface>> surfaces_;
};

}  // namespace

CheckedApproximation make_checked_approximation(const SitePatterns& patterns,
                                                const SubstitutionSpec& spec,
                                                const PartitionFit& fit,
                                                std::span<const std::string> tip_names) {
  CheckedApproximation made;
  const ModelMode mode = fit_mode(patterns, spec, fit);
  if (mode.converged) made.approximation = SiteSorter(patterns, spec, mode, tip_names).result();
  if (made.approximation.surfaces.empty()) {
    made.exact_sites = patterns.site_count();
  } else if (made.approximation.exact_patterns) {
    made.exact_sites = made.approximation.exact_patterns->site_count();
  }
  if (made.exact_sites == 0 && made.approximation.surfaces.size() == 1) return made;
  for (const int branch : LengthInformation(fit.block).entangled(kMostBias))
    made.poorly_informed.push_back(branch_name(fit.block, branch));
  return made;
}

}  // namespace stemcrown
