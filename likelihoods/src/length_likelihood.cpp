#include "stemcrown/likelihoods/length_likelihood.hpp"

#include "stemcrown/core/root_branch.hpp"
#include "stemcrown/likelihoods/partition.hpp"

namespace stemcrown {
namespace {

double poisson_term(double observed, double length) {
  return (observed > 0 ? observed * std::log(length) : 0) - length;
}

// Fills `totals` with the length of each observed branch.
void add_up_lengths(const ObservedLengths& observed, std::span<const double> lengths,
                    std::vector<double>& totals) {
  totals.assign(observed.lengths.size(), 0);
  for (std::size_t v = 0; v < lengths.size(); ++v) {
    if (observed.branch_of[v] >= 0) totals[observed.branch_of[v]] += lengths[v];
  }
}

double sum_poisson_terms(const ObservedLengths& observed, std::span<const double> totals) {
  double sum = 0;
  for (std::size_t b = 0; b < totals.size(); ++b)
    sum += observed.weight(b) * poisson_term(observed.lengths[b], totals[b]);
  return observed.sites * sum;
}

class LengthLikelihood final : public BranchLikelihood {
 public:
  LengthLikelihood(const Tree& tree, const ObservedLengths& observed)
      : tree_(tree), observed_(observed) {}

  double evaluate(std::span<const double> lengths) override {
    held_.assign(lengths.begin(), lengths.end());
    add_up_lengths(observed_, lengths, totals_);
    return sum_poisson_terms(observed_, totals_);
  }
  void differentiate(std::span<const double> lengths, std::span<double> slopes) override {
    add_up_lengths(observed_, lengths, totals_);
    for (int v = 0; v < tree_.root(); ++v) {
      const int b = observed_.branch_of[v];
      slopes[v] = b < 0 ? 0 : sites(b) * (observed_.lengths[b] / totals_[b] - 1);
    }
  }
  double recompute(std::span<const double> lengths) const override {
    return observed_.log_likelihood(lengths);
  }

  void focus(int v) override {
    focus_ = repeats_root_branch(tree_, v) ? branch_twin(tree_, v) : v;
    node_ = v;
  }
  double try_branch(double length) override {
    trial_count_ = 0;
    return add_trial(focus_, length);
  }
  double try_node(double length, double left, double right) override {
    double change = try_branch(length);
    change += add_trial(tree_.left(node_), left);
    return change + add_trial(tree_.right(node_), right);
  }
  void accept_trial() override {
    for (const Trial& trial : std::span(trials_).first(trial_count_)) {
      held_[trial.node] = trial.length;
      totals_[observed_.branch_of[trial.node]] = trial.total;
    }
  }
  void finish_sweep() override {}
  Work work() const override {
    return {8.0 * tree_.node_count(), 60.0 * tree_.node_count(), 3.0 * tree_.node_count()};
  }

 private:
  struct Trial {
    int node;
    double length;
    double total;  // Of its observed branch.
  };

  double sites(int branch) const { return observed_.sites * observed_.weight(branch); }

  double add_trial(int v, double length) {
    const int b = observed_.branch_of[v];
    if (b < 0) return 0;
    double before = totals_[b];
    for (const Trial& trial : std::span(trials_).first(trial_count_)) {
      if (observed_.branch_of[trial.node] == b) before = trial.total;
    }
    const double total = std::max(0.0, before - held_[v]) + length;
    trials_[trial_count_++] = {v, length, total};
    const double given = observed_.lengths[b];
    return sites(b) * ((given > 0 ? given * std::log(total / before) : 0) - total + before);
  }

  const Tree& tree_;
  const ObservedLengths& observed_;
  std::vector<double> held_;
  std::vector<double> totals_;
  int node_ = 0;
  int focus_ = 0;  // The node that holds its branch.
  std::array<Trial, 3> trials_{};
  int trial_count_ = 0;
};

class LengthPartition final : public PartitionLikelihood {
 public:
  LengthPartition(Model& model, const std::string& name, int index,
                  std::shared_ptr<const ObservedLengths> observed)
      : PartitionLikelihood(model, name, index), observed_(std::move(observed)) {
    const Tree& tree = model.structure<TimeTree>().tree();
    add_piece(std::make_unique<LengthLikelihood>(tree, *observed_));
    if (std::ranges::count(observed_->has_data, false) > 0 || !observed_->weights.empty()) return;
    for (const int b : observed_->branch_of)
      events_.push_back(b < 0 ? 0 : observed_->sites * observed_->lengths[b]);
  }

  bool has_data(int v) const override { return observed_->has_data[v]; }
  Counts counts() const override {
    return is_raised() ? Counts() : Counts{events_, observed_->sites};
  }

 private:
  std::shared_ptr<const ObservedLengths> observed_;
  std::vector<double> events_;
};

}  // namespace

double ObservedLengths::log_likelihood(std::span<const double> at) const {
  std::vector<double> totals;
  add_up_lengths(*this, at, totals);
  return sum_poisson_terms(*this, totals);
}

void add_length_partition(Model& model, const std::string& name, int index,
                          const std::shared_ptr<const ObservedLengths>& observed) {
  model.add_factor<LengthPartition>(model, name, index, observed);
}

}  // namespace stemcrown
