#include "dating_terms.hpp"
#include "stemcrown/moves/moves.hpp"
#include "strict_draw.hpp"

namespace stemcrown::moves {
namespace {

// Draws every age at once, given the branch lengths. Warm-up learns each node's grid, and which
// styles move the tree the farthest. Any factor that the terms leave out gets its Metropolis test,
// and if that rejects too often, smaller clades are drawn instead of the whole tree.
class JointDrawMove final : public Move {
 public:
  JointDrawMove(const DatingModel& dating, DatingTerms terms, bool is_brownian)
      : Move("joint_draw", terms.work()),
        time_tree_(dating.prior->time_tree()),
        tree_(dating.tree()),
        is_brownian_(is_brownian),
        terms_(std::move(terms)),
        draw_(tree_),
        grids_(tree_.node_count()) {
    for (const Factor* factor : terms_.factors()) covers(*factor);
    tuners().push_back({.scale = 2 * kScaleOfWholeTree});
    memory().resize(kFirstNode + 2 * tree_.node_count());
    std::fill_n(memory().begin() + kFirstGain, kStyles.size(), 1);
  }

  void run(Step& step) override {
    if (step.warming_up()) learn_grids(step.state());
    if (!std::exchange(grids_are_final_, !step.warming_up())) lay_grids();
    const double most_tips =
        std::max(3.0, tree_.tip_count() * tuners()[0].scale / kScaleOfWholeTree);
    const int draws = std::clamp(static_cast<int>(tree_.tip_count() / most_tips), 1, kMostDraws);
    for (int i = 0; i < draws; ++i) {
      int top = tree_.parent(draw_index(step.rng(), tree_.tip_count()));
      while (top != tree_.root() && tree_.tips_below(tree_.parent(top)) <= most_tips)
        top = tree_.parent(top);
      redraw(step, top);
    }
  }

  // The mix weighs moves by each variable's jumps, and so cannot see that these are taken together.
  // That matters little in a small tree, unless inherited rates tie its nodes.
  double least_share() const override {
    const bool is_needed = tree_.tip_count() >= (is_brownian_ ? 15 : 40);
    return is_needed && tuners()[0].scale >= kScaleOfWholeTree ? 0.3 : Move::least_share();
  }

 private:
  static constexpr double kScaleOfWholeTree = 5;
  static constexpr int kMostDraws = 8;
  // A finer grid serves where the ages, given the rest, lie much closer than they do overall.
  struct Style {
    double tilt;
    double fineness;
  };
  static constexpr std::array<Style, 5> kStyles{{{0, 1}, {0.5, 1}, {1, 1}, {0, 0.25}, {1, 0.5}}};
  // The memory has the number of runs, each style's gain, and each log age's mean and variance.
  static constexpr int kFirstGain = 1;
  static constexpr int kFirstNode = kFirstGain + kStyles.size();

  // The weight of the latest run, in averages that forget the start of warm-up.
  double recency() const { return 4 / (memory()[0] + 3); }

  std::span<double, 2> moments(int v) {
    return std::span(memory()).subspan(kFirstNode + 2 * v).first<2>();
  }

  void learn_grids(const State& state) {
    ++memory()[0];
    for (int v = tree_.tip_count(); v <= tree_.root(); ++v)
      learn_moments(moments(v), std::log(time_tree_.age(state, v)), recency());
  }

  void lay_grids() {
    for (int v = tree_.tip_count(); v <= tree_.root(); ++v) {
      grids_[v] = suited_grid(moments(v));
      if (terms_.prior().holds(v)) grids_[v].spacing = 0;
    }
  }

  int pick_style(Rng& rng) const {
    constexpr double kLeastWeight = 0.15;
    const auto gains = std::span(memory()).subspan(kFirstGain, kStyles.size());
    std::array<double, kStyles.size()> sums{};
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] = (i == 0 ? 0 : sums[i - 1]) +
                std::max(kLeastWeight, square(gains[i] / std::ranges::max(gains)));
    }
    return static_cast<int>(std::ranges::lower_bound(sums, draw_uniform(rng) * sums.back()) -
                            sums.begin());
  }

  void redraw(Step& step, int top) {
    State& state = step.state();
    const int style = pick_style(step.rng());
    terms_.read(state, top, kStyles[style].tilt, step.rng());
    ages_.assign(state.all(time_tree_.ages()).begin(), state.all(time_tree_.ages()).end());
    scaled_grids_ = grids_;
    for (AgeGrid& grid : scaled_grids_) grid.spacing *= kStyles[style].fineness;
    terms_.prior().hold_ancestors(state, ages_, scaled_grids_);
    draw_.redraw(top, ages_, scaled_grids_, terms_, step.rng());
    terms_.write(state, ages_, draw_);
    if (!step.learn(tuners()[0], step.decide_exact()) || !step.warming_up()) return;
    // Deep nodes count the most, since the slowest changes are theirs.
    double gain = 1e-3;
    double total = 0;
    for (const int v : tree_.internal_nodes(top)) {
      if (grids_[v].spacing > 0)
        gain += tree_.tips_below(v) * square(draw_.shift(v) / grids_[v].spacing);
      total += tree_.tips_below(v);
    }
    double& mean_gain = memory()[kFirstGain + style];
    mean_gain = std::lerp(mean_gain, gain / total, std::min(0.5, recency()));
  }

  const TimeTree& time_tree_;
  const Tree& tree_;
  bool is_brownian_;
  DatingTerms terms_;
  JointDraw draw_;
  std::vector<double> ages_;
  std::vector<AgeGrid> grids_;  // They follow from the memory.
  std::vector<AgeGrid> scaled_grids_;
  bool grids_are_final_ = false;
};

}  // namespace

std::unique_ptr<Move> joint_draw(Model& model) {
  const DatingModel dating(model);
  const auto variances =
      dating.relaxed == nullptr ? std::nullopt : dating.relaxed->variances(model.state, 0);
  if (!variances) return strict_draw(model);
  return std::make_unique<JointDrawMove>(dating, DatingTerms(dating), variances->brownian > 0);
}

}  // namespace stemcrown::moves
