#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <utility>

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

#include "sequence/messages.hpp"
#include "sequence/moving_repeats.hpp"
#include "sequence/plain_likelihood.hpp"
#include "sequence/rough_slopes.hpp"
#include "sequence/sequence_slopes.hpp"
#include "sequence/sequence_sweep.hpp"
#include "sequence/sweep_plan.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/core/root_branch.hpp"

namespace stemcrown {
namespace {

// Negligible terms underflow, and x86 can take a hundred times longer over a subnormal number.
// While this lives, the calling thread treats those as zero.
struct [[maybe_unused]] FlushSubnormals {
#ifdef __SSE2__
  FlushSubnormals() { _mm_setcsr(saved | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushSubnormals() { _mm_setcsr(saved); }
  unsigned saved = _mm_getcsr();
#endif
};

void check_alphabet(const SitePatterns& patterns, const SubstitutionParameters& parameters) {
  if (std::ssize(parameters.frequencies) != patterns.state_count()) {
    throw InputError(
        fmt::format("the model has {} states but the alignment has {}; choose a {} model",
                    parameters.frequencies.size(), patterns.state_count(),
                    patterns.state_count() == 4 ? "DNA" : "protein"));
  }
}

int count_other_links(const Tree& a, const Tree& b) {
  int count = 0;
  for (int v = 0; v < a.root(); ++v) count += a.parent(v) == b.parent(v) ? 0 : 1;
  return count;
}

}  // namespace

struct SequenceLikelihood::Engine {
  Engine(const SitePatterns& patterns, const MovingRepeats* moving, RowShape shape)
      : messages(patterns, moving == nullptr ? patterns.tree() : moving->tree(),
                 moving == nullptr ? patterns.repeats() : *moving, shape),
        sweep(patterns, messages),
        slopes(messages) {}

  Messages messages;
  SequenceSweep sweep;
  SequenceSlopes slopes;
  std::unique_ptr<RoughSlopes> rough_slopes;  // Made when first asked for.
};

SequenceLikelihood::SequenceLikelihood(std::shared_ptr<const SitePatterns> patterns,
                                       const SubstitutionParameters& parameters,
                                       const Tree* free_tree)
    : patterns_(std::move(patterns)),
      tree_(free_tree == nullptr ? patterns_->tree() : *free_tree),
      moving_(free_tree == nullptr ? nullptr : std::make_unique<MovingRepeats>(*patterns_, tree_)),
      parameters_(parameters),
      model_(parameters) {
  check_alphabet(*patterns_, parameters);
}

SequenceLikelihood::~SequenceLikelihood() = default;

bool SequenceLikelihood::matches(const Evaluation& evaluation,
                                 std::span<const double> lengths) const {
  for (int v = 0; v < std::ssize(evaluation.parents); ++v) {
    if (evaluation.parents[v] != tree_.parent(v)) return false;
  }
  return evaluation.parameters == parameters_ && std::ranges::equal(evaluation.lengths, lengths);
}

// If the tree is nearer to the one before the last, that last one was a proposal that failed.
void SequenceLikelihood::follow_tree() {
  Messages* messages = engine_ ? &engine_->messages : nullptr;
  int others = count_other_links(tree_, moving_->tree());
  if (messages != nullptr && messages->is_undoable()) {
    messages->keep();
    if (const int earlier = count_other_links(tree_, moving_->earlier_tree()); earlier < others) {
      moving_->undo();
      messages->undo();
      others = earlier;
    }
  }
  if (others == 0) return;
  const std::span<const int> changed = moving_->follow(tree_);
  if (messages != nullptr) messages->relink(changed);
}

void SequenceLikelihood::set_model(const SubstitutionParameters& parameters) {
  if (engine_ && parameters == model_.parameters()) return;
  check_alphabet(*patterns_, parameters);
  model_.set_parameters(parameters);
  const RowShape shape(model_.state_count(), parameters.category_count());
  if (!engine_ || shape != engine_->messages.shape()) {
    engine_ = std::make_unique<Engine>(*patterns_, moving_.get(), shape);
  }
  engine_->messages.set_model(model_);
}

// Brings every message up to date.
void SequenceLikelihood::prepare(const SubstitutionParameters& parameters,
                                 std::span<const double> lengths) {
  if (moving_) follow_tree();
  set_model(parameters);
  for (int v = 0; v < tree_.root(); ++v) {
    if (!repeats_root_branch(tree_, v)) engine_->messages.set_length(v, lengths[v]);
  }
  const FlushSubnormals flush;
  engine_->messages.refresh_all();
}

double SequenceLikelihood::evaluate(std::span<const double> lengths) {
  assert(std::ssize(lengths) == patterns_->tree().node_count());
  assert(!engine_ || !engine_->sweep.running());
  lengths = lengths.first(lengths.size() - 1);
  if (matches(held_, lengths)) return held_.log_likelihood;
  if (!matches(earlier_, lengths)) {
    prepare(parameters_, lengths);
    earlier_.parameters = parameters_;
    earlier_.lengths.assign(lengths.begin(), lengths.end());
    if (moving_) earlier_.parents = tree_.parents();
    const FlushSubnormals flush;
    earlier_.log_likelihood = engine_->messages.log_likelihood();
  }
  std::swap(held_, earlier_);
  return held_.log_likelihood;
}

double SequenceLikelihood::recompute(std::span<const double> lengths) const {
  check_alphabet(*patterns_, parameters_);
  return plain_log_likelihood(*patterns_, tree_, SubstitutionModel(parameters_), lengths);
}

void SequenceLikelihood::differentiate(std::span<const double> lengths, std::span<double> slopes) {
  prepare(parameters_, lengths);
  const FlushSubnormals flush;
  engine_->slopes.find(slopes);
}

void SequenceLikelihood::estimate_slopes(std::span<const double> lengths,
                                         std::span<double> slopes) {
  if (moving_) return differentiate(lengths, slopes);
  set_model(parameters_);
  std::unique_ptr<RoughSlopes>& rough = engine_->rough_slopes;
  if (!rough) rough = make_rough_slopes(*patterns_, engine_->messages.shape());
  if (!rough) return differentiate(lengths, slopes);
  const FlushSubnormals flush;
  rough->find(model_, lengths, slopes);
}

void SequenceLikelihood::focus(int v) {
  assert(engine_);
  if (!engine_->sweep.running()) {
    prepare(held_.parameters, held_.lengths);
    engine_->messages.keep();
    if (moving_) engine_->sweep.plan();
  }
  const FlushSubnormals flush;
  engine_->sweep.focus(v);
}

double SequenceLikelihood::try_branch(double length) {
  const FlushSubnormals flush;
  return engine_->sweep.try_branch(length);
}

double SequenceLikelihood::try_node(double length, double left, double right) {
  const FlushSubnormals flush;
  return engine_->sweep.try_node(length, left, right);
}

void SequenceLikelihood::accept_trial() { engine_->sweep.accept_trial(); }

void SequenceLikelihood::finish_sweep() {
  const FlushSubnormals flush;
  engine_->sweep.finish();
  std::copy_n(engine_->messages.lengths().begin(), held_.lengths.size(), held_.lengths.begin());
  held_.log_likelihood = engine_->messages.log_likelihood();
}

BranchLikelihood::Work SequenceLikelihood::work() const {
  const RowShape shape(patterns_->state_count(), parameters_.category_count());
  const SweepPlan plan = moving_ ? plan_sweep(moving_->tree(), *moving_, shape, 1, 1)
                                 : plan_sweep(tree_, patterns_->repeats(), shape, 1, 1);
  const bool is_rough = !moving_ && shape.width > 1;
  return {plan.evaluation_cost, plan.sweep_cost, (is_rough ? 1.3 : 3) * plan.evaluation_cost};
}

std::vector<std::unique_ptr<SequenceLikelihood>> make_sequence_pieces(
    const std::shared_ptr<const SitePatterns>& patterns, const SubstitutionParameters& parameters,
    const Tree* free_tree) {
  std::vector<std::unique_ptr<SequenceLikelihood>> pieces;
  for (const auto& piece : patterns->pieces())
    pieces.push_back(std::make_unique<SequenceLikelihood>(piece, parameters, free_tree));
  if (pieces.empty())
    pieces.push_back(std::make_unique<SequenceLikelihood>(patterns, parameters, free_tree));
  return pieces;
}

}  // namespace stemcrown
