#include "stemcrown/likelihoods/hessian/checked_approximation.hpp"

#include <numeric>
#include <utility>

#include "hessian/coverage.hpp"
#include "hessian/length_information.hpp"
#include "hessian/mode.hpp"
#include "stemcrown/core/root_branch.hpp"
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
                                               const std::vector<std::vector<double>>& trials,
                                               const Pulse& pulse) {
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
  join_root_branches(tree, lengths);
  const std::vector<int> order = tree.preorder();
  const int passes = (patterns.pattern_count() + kPatternsAtOnce - 1) / kPatternsAtOnce;
  std::int64_t done = 0;
  for (int first = 0; first < patterns.pattern_count(); first += kPatternsAtOnce) {
    const int end = std::min(first + kPatternsAtOnce, patterns.pattern_count());
    SequenceLikelihood exact(std::make_shared<SitePatterns>(patterns, index_range(first, end)),
                             fit.parameters);
    exact.evaluate(lengths);
    for (const int v : std::span(order).subspan(1)) {
      pulse({"branches scanned", done++ / passes, tree.root()});
      exact.focus(v);
      const int i = branch_of[v];
      for (std::size_t k = 0; i >= 0 && k < trials[i].size(); ++k)
        changes[i][k] += exact.try_branch(trials[i][k]);
    }
    exact.finish_sweep();
  }
  return changes;
}

std::shared_ptr<QuadraticSurface> shape_surface(const SitePatterns& patterns,
                                                const BlockTree& block, const PartitionFit& fit,
                                                const LengthInformation& information,
                                                const Pulse& pulse) {
  const std::vector<double>& best = fit.block.lengths;
  std::vector<std::vector<double>> trials(block.branch_count());
  for (int i = 0; i < block.branch_count(); ++i)
    trials[i] = BranchShape::knots(best[i], information.errors()[i]);
  const std::vector<std::vector<double>> changes =
      scan_branches(patterns, block, fit, trials, pulse);
  QuadraticSurface::Shaped shaped;
  for (int i = 0; i < block.branch_count(); ++i) {
    shaped.slope.push_back(information.slopes()[i]);
    shaped.shapes.emplace_back(best[i], information.errors()[i], shaped.slope[i], changes[i]);
  }
  shaped.curvature.reserve(information.matrix().size());
  for (const double entry : information.matrix().reshaped()) shaped.curvature.push_back(-entry);
  return std::make_shared<QuadraticSurface>(patterns.tree(), fit.block, fit.tip_of_node,
                                            std::move(shaped));
}

}  // namespace

// Divides a partition's patterns into groups that get a surface each, and the rest.
class CheckedApproximation::SiteSorter {
 public:
  SiteSorter(CheckedApproximation& made, const PartitionFit& best, const ModelMode& mode,
             std::span<const std::string> tip_names, const Pulse& pulse)
      : made_(made), best_(best), mode_(mode), tip_names_(tip_names), pulse_(pulse) {}

  void run() {
    const SitePatterns& whole = *made_.whole_;
    sort(made_.whole_, index_range(0, whole.pattern_count()));
    // Beyond this little time is saved, and the model's parameters had better be sampled.
    const auto is_worthwhile = [&] { return 2 * std::ssize(exact_) <= whole.pattern_count(); };
    while (!waiting_.empty() && is_worthwhile()) {
      const std::vector<int> indices = std::move(waiting_.back());
      waiting_.pop_back();
      sort(std::make_shared<const SitePatterns>(whole, indices), indices);
    }
    std::ranges::sort(exact_);
    if (!is_worthwhile()) {
      made_.give_up();
    } else if (!exact_.empty()) {
      made_.exact_ = std::make_shared<const SitePatterns>(whole, exact_);
    }
  }

 private:
  void keep_exact(const std::vector<int>& indices) {
    exact_.insert(exact_.end(), indices.begin(), indices.end());
  }

  // `indices` holds the place in the whole of each of the patterns.
  void sort(const std::shared_ptr<const SitePatterns>& patterns, const std::vector<int>& indices) {
    const double sites = patterns->site_count();
    if (sites < kFewestSites || patterns->sequence_count() < 3) {
      keep_exact(indices);
      return;
    }
    const BlockTree block(*patterns);
    const std::vector<double> coverage = node_coverage(*patterns, block);
    int node = static_cast<int>(std::ranges::min_element(coverage) - coverage.begin());
    if (coverage[node] >= kFewestSites) {
      const std::optional<int> branch = try_surface(patterns, block);
      if (!branch) return;
      node = std::ranges::min({*branch + 1, block.parents[*branch + 1]}, {},
                              [&](int end) { return coverage[end]; });
    }
    // Where most sites cover the node, it is not gaps that hide it.
    if (coverage[node] > sites / 2) {
      keep_exact(indices);
      return;
    }
    for (std::vector<int>& part : group_by_coverage(*patterns, block, node)) {
      for (int& k : part) k = indices[k];
      waiting_.push_back(std::move(part));
    }
  }

  // Adds a group, or returns the branch that most stands in its way.
  std::optional<int> try_surface(const std::shared_ptr<const SitePatterns>& patterns,
                                 const BlockTree& block) {
    std::optional<PartitionFit> own;
    if (patterns != made_.whole_ || !mode_.is_maximum)
      own = fit_lengths(*patterns, mode_, tip_names_, pulse_);
    const PartitionFit& fit = own ? *own : best_;
    LengthInformation information(fit.block);
    information.free_model(model_rows(*patterns, made_.spec_, fit));
    const std::vector<int> entangled =
        information.entangled(own && !own->converged ? 0 : kMostBias);
    if (!entangled.empty()) return entangled[0];
    made_.groups_.push_back({patterns, shape_surface(*patterns, block, fit, information, pulse_)});
    return std::nullopt;
  }

  CheckedApproximation& made_;
  const PartitionFit& best_;
  const ModelMode& mode_;
  std::span<const std::string> tip_names_;
  const Pulse& pulse_;
  std::vector<std::vector<int>> waiting_;
  std::vector<int> exact_;
};

CheckedApproximation::CheckedApproximation(std::shared_ptr<const SitePatterns> patterns,
                                           SubstitutionSpec spec, const PartitionFit& fit,
                                           std::span<const std::string> tip_names,
                                           const Pulse& pulse)
    : whole_(std::move(patterns)), spec_(std::move(spec)) {
  const ModelMode mode = fit_mode(*whole_, spec_, fit, pulse);
  parameters_ = mode.parameters;
  if (mode.converged) SiteSorter(*this, fit, mode, tip_names, pulse).run();
}

std::optional<Approximation> CheckedApproximation::result() const {
  if (groups_.empty()) return std::nullopt;
  Approximation made{{}, exact_, parameters_};
  for (const Group& group : groups_) made.surfaces.push_back(group.surface);
  return made;
}

// Within a standard error, on average over the branches.
bool CheckedApproximation::is_near_top(std::span<const double> lengths) const {
  return std::ranges::all_of(groups_, [&](const Group& group) {
    return -2 * QuadraticLikelihood(group.surface).recompute(lengths) < group.surface->size();
  });
}

bool CheckedApproximation::follow(std::span<const double> lengths, const Pulse& pulse) {
  if (groups_.empty() || (!is_tilted_ && is_near_top(lengths))) return true;
  ModelMode mode{parameters_, {lengths.begin(), lengths.end()}};
  part_root_branches(whole_->tree(), mode.lengths);
  mode = fit_mode_at(*whole_, spec_, mode, pulse);
  parameters_ = mode.parameters;
  // The first means are too rough to end on.
  bool is_slight = std::exchange(is_tilted_, true) && mode.converged;
  std::vector<double> totals;
  for (const Group& group : groups_) {
    group.surface->add_up(lengths, totals);
    const std::vector<double> moves =
        group.surface->tilt(totals, length_gradient(*group.patterns, mode));
    const double mean = std::accumulate(totals.begin(), totals.end(), 0.0) / group.surface->size();
    for (int i = 0; i < group.surface->size(); ++i) {
      // The means are themselves uncertain, by a part of each length's standard error.
      const double noise = 0.5 / group.surface->steepness(i, totals[i]);
      is_slight &= std::abs(moves[i]) < std::max(kMostBias * std::max(totals[i], mean), noise);
    }
  }
  return is_slight;
}

std::vector<std::string> poorly_informed_branches(const PartitionFit& fit) {
  std::vector<std::string> names;
  for (const int branch : LengthInformation(fit.block).entangled(kMostBias))
    names.push_back(branch_name(fit.block, branch));
  return names;
}

}  // namespace stemcrown
