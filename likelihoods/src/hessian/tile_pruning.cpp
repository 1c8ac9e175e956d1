#include "hessian/tile_pruning.hpp"

#include <algorithm>
#include <cmath>

#include "stemcrown/likelihoods/vector_math.hpp"

namespace stemcrown {
namespace {

// Twice this many changes, each as unlikely as the fit allows, are still within range.
constexpr int kTipsBetweenScalings = 8;

void append_matrix(std::span<const double> matrix, int states, std::vector<double>& plain,
                   std::vector<double>& transposed) {
  plain.insert(plain.end(), matrix.begin(), matrix.end());
  for (int j = 0; j < states; ++j) {
    for (int i = 0; i < states; ++i) transposed.push_back(matrix[i * states + j]);
  }
}

}  // namespace

TilePruning::TilePruning(const SitePatterns& patterns, const BlockTree& tree, int categories)
    : patterns_(patterns),
      states_(patterns.state_count()),
      tile_size_(categories * states_ * kTileSites),
      matrices_size_(categories * states_ * states_),
      loops_(make_tile_loops(states_, categories)),
      nodes_(tree.parents.size() + 1),
      factors_(nodes_.size()),
      ones_(tile_size_, 1),
      letters_(nodes_.size() * states_ * kTileSites),
      scratch_(tile_size_),
      messages_(nodes_.size() * tile_size_),
      outsides_(messages_.size()),
      slopes_(messages_.size()),
      weighted_slopes_(kBatch * tile_size_) {
  std::vector<int> unscaled_tips(nodes_.size(), 1);
  for (int v = node_count() - 1; v >= 0; --v) {
    Node& node = nodes_[v];
    node.tip = v == 0 ? -1 : tree.tips[v - 1];
    node.end = v + 1;
    if (node.tip >= 0) continue;
    node.right = nodes_[v + 1].end;
    node.end = nodes_[node.right].end;
    unscaled_tips[v] = unscaled_tips[v + 1] + unscaled_tips[node.right];
    node.scaled = unscaled_tips[v] >= kTipsBetweenScalings;
    if (node.scaled) unscaled_tips[v] = 1;
  }
}

TilePruning::Process TilePruning::make_process(const SubstitutionParameters& parameters,
                                               std::span<const double> lengths) const {
  Process process{SubstitutionModel(parameters)};
  const SubstitutionModel& model = process.model;
  for (int category = 0; category < std::ssize(model.rates()); ++category) {
    const double rate = model.rates()[category];
    for (const double frequency : model.frequencies()) {
      process.prior.insert(process.prior.end(), kTileSites, frequency * model.weight(category));
    }
    std::vector<double> matrix(model.jump_matrix().begin(), model.jump_matrix().end());
    for (int i = 0; i < states_; ++i) matrix[i * states_ + i] -= 1;
    for (double& entry : matrix) entry *= rate * model.jump_rate();
    append_matrix(matrix, states_, process.rates, process.transposed_rates);
  }
  for (int v = 0; v < node_count(); ++v) {
    const double length = v < kFirstBranch ? 0 : lengths[v - kFirstBranch];
    for (const double rate : model.rates()) {
      append_matrix(model.transition_matrix(rate * length), states_, process.transitions,
                    process.transposed_transitions);
    }
  }
  return process;
}

void TilePruning::load(int first) {
  const int count = std::clamp(patterns_.pattern_count() - first, 0, kTileSites);
  weights_ = {};
  shared_states_ = {};
  for (int k = 0; k < count; ++k) {
    weights_[k] = patterns_.weights()[first + k];
    shared_states_[k] = patterns_.shared_states()[first + k];
  }
  for (int v = 0; v < node_count(); ++v) {
    if (nodes_[v].tip < 0) continue;
    const auto codes = patterns_.codes(nodes_[v].tip);
    std::array<std::uint32_t, kTileSites> allowed;
    allowed.fill(patterns_.state_sets()[0]);
    for (int k = 0; k < count; ++k) {
      allowed[k] = patterns_.state_sets()[codes[first + k]];
    }
    double* letter = &letters_[v * states_ * kTileSites];
    for (int i = 0; i < states_; ++i) {
      for (const std::uint32_t set : allowed) *letter++ = static_cast<int>(set >> i & 1U);
    }
  }
}

void TilePruning::normalise(int v, PerSite& logs) {
  PerSite& factors = factors_[v];
  loops_->dot(tile(messages_, v), ones_.data(), factors.data());
  for (int k = 0; k < kTileSites; ++k) {
    logs[k] += std::log(factors[k]);
    factors[k] = 1 / factors[k];
  }
  loops_->scale(tile(messages_, v), factors.data(), tile(messages_, v));
}

TilePruning::PerSite TilePruning::ascend(const Process& process) {
  PerSite logs{};
  for (int v = node_count() - 1; v >= 0; --v) {
    const double* matrix = matrices(process.transitions, v);
    if (nodes_[v].tip >= 0) {
      loops_->join(matrix, {&letters_[v * states_ * kTileSites], true}, {ones_.data(), true},
                   tile(messages_, v));
      continue;
    }
    loops_->join(matrix, {tile(messages_, v + 1)}, {tile(messages_, nodes_[v].right)},
                 tile(messages_, v));
    if (nodes_[v].scaled) normalise(v, logs);
  }
  PerSite sums;
  loops_->dot(process.prior.data(), tile(messages_, 0), sums.data());
  for (int k = 0; k < kTileSites; ++k) {
    logs[k] += std::log(sums[k]);
    sums[k] = 1 / sums[k];
    const double floor = process.model.invariant_chance(shared_states_[k]);
    if (floor == 0) continue;
    const double total = std::log(std::exp(logs[k]) + floor);
    sums[k] *= std::exp(logs[k] - total);
    logs[k] = total;
  }
  loops_->scale(process.prior.data(), sums.data(), tile(outsides_, 0));
  return logs;
}

// The outside at the bottom of v's branch.
void TilePruning::outside_below(const Process& process, int v, double* out) {
  apply(matrices(process.transposed_transitions, v), tile(outsides_, v), out);
  if (nodes_[v].scaled) loops_->scale(out, factors_[v].data(), out);
}

// A transition matrix's derivative in the length is its product with the rate matrix.
void TilePruning::descend(const Process& process, double* scores, int stride) {
  for (int v = 0; v < node_count(); ++v) {
    if (v >= kFirstBranch) {
      apply(process.rates.data(), tile(messages_, v), scratch_.data());
      loops_->dot(tile(outsides_, v), scratch_.data(), scores + (v - kFirstBranch) * stride);
    }
    if (nodes_[v].tip >= 0) continue;
    const int right = nodes_[v].right;
    outside_below(process, v, scratch_.data());
    loops_->multiply(scratch_.data(), tile(messages_, right), tile(outsides_, v + 1));
    loops_->multiply(scratch_.data(), tile(messages_, v + 1), tile(outsides_, right));
  }
}

// Of some tiles with the slopes of the nodes from `first` to before `end`, to as many rows.
void TilePruning::add_products(const double* tiles, int count, int first, int end, double* rows) {
  const auto length = static_cast<int>(tile_size_);
  vector_math::add_dot_products({tiles, count, length}, {tile(slopes_, first), end - first, length},
                                length, 1, rows + first - kFirstBranch,
                                node_count() - kFirstBranch);
}

// The slope of each branch is carried towards the root. It meets every other one at their common
// ancestor, where all the pairs take one matrix product.
void TilePruning::add_second_derivatives(const Process& process, double* matrix) {
  const std::ptrdiff_t size = node_count() - kFirstBranch;
  for (int v = node_count() - 1; v >= 0; --v) {
    if (nodes_[v].tip < 0) add_pairs_across(process, v, matrix);
    if (nodes_[v].tip < 0 && v > 0) carry_up(process, v);
    if (v < kFirstBranch) continue;
    apply(process.rates.data(), tile(messages_, v), tile(slopes_, v));
    apply(process.transposed_rates.data(), tile(outsides_, v), scratch_.data());
    loops_->scale(scratch_.data(), weights_.data(), scratch_.data());
    add_products(scratch_.data(), 1, v, nodes_[v].end, matrix + (v - kFirstBranch) * size);
  }
}

void TilePruning::add_pairs_across(const Process& process, int v, double* matrix) {
  const std::ptrdiff_t size = node_count() - kFirstBranch;
  const int first = std::max(v + 1, kFirstBranch);
  const int right = nodes_[v].right;
  outside_below(process, v, scratch_.data());
  loops_->scale(scratch_.data(), weights_.data(), scratch_.data());
  for (int start = first; start < right; start += kBatch) {
    const int count = std::min(kBatch, right - start);
    for (int i = 0; i < count; ++i) {
      loops_->multiply(tile(slopes_, start + i), scratch_.data(), tile(weighted_slopes_, i));
    }
    add_products(weighted_slopes_.data(), count, right, nodes_[v].end,
                 matrix + (start - kFirstBranch) * size);
  }
}

// Moves the slopes of the branches below v to the top of its branch.
void TilePruning::carry_up(const Process& process, int v) {
  const int right = nodes_[v].right;
  for (const auto& [child, sibling] : {std::pair(v + 1, right), std::pair(right, v + 1)}) {
    const double* beside = tile(messages_, sibling);
    if (nodes_[v].scaled) {
      loops_->scale(beside, factors_[v].data(), scratch_.data());
      beside = scratch_.data();
    }
    for (int i = child; i < nodes_[child].end; ++i) {
      loops_->join(matrices(process.transitions, v), {tile(slopes_, i)}, {beside},
                   tile(slopes_, i));
    }
  }
}

}  // namespace stemcrown
