#include <set>

#include "partition_steps.hpp"
#include "rate_ridge.hpp"
#include "stemcrown/moves/common.hpp"
#include "stemcrown/moves/moves.hpp"
#include "stemcrown/priors/mixed_clock.hpp"

namespace stemcrown::moves {
namespace {

// Of the steps on single parts, this share stays once a partition can move them all together.
constexpr double kSingleShare = 0.15;
constexpr int kRoundsOfTrade = 2;

// The parameters that this move is for.
struct LooseParameters {
  std::vector<PartitionSteps> partitions;
  std::vector<const Parameter*> rates;  // Whose parts are among the partitions' rates.
  std::vector<const Parameter*> others;
};

// Steps on one part at a time. Where a partition has several, most give way to steps on them all.
class ParameterSteps final : public Move {
 public:
  ParameterSteps(LooseParameters loose, std::vector<RateRidge> ridges, int parts, double work)
      : Move("parameters", work), loose_(std::move(loose)), ridges_(std::move(ridges)) {
    tuners().assign(2 * loose_.partitions.size() + parts, {.scale = 0.3});
    for (const RateRidge& ridge : ridges_)
      tuners().insert(tuners().end(), ridge.most_held(), {.scale = 0.3});
    for (const PartitionSteps& partition : loose_.partitions)
      memory().resize(memory().size() + partition.memory_size());
  }

  void run(Step& step) override {
    const std::size_t count = loose_.partitions.size();
    Tuner* tuner = tuners().data() + 2 * count;
    std::span<double> learned = memory();
    bool all_learned = true;
    for (std::size_t p = 0; p < count; ++p) {
      PartitionSteps& partition = loose_.partitions[p];
      all_learned &= partition.begin(step.state(), learned);
      step_parts(step, partition.parameters(), partition.has_learned() ? kSingleShare : 1, tuner);
      partition.run(step, tuners()[2 * p]);
      learned = learned.subspan(partition.memory_size());
    }
    trade_shares(step);
    step_parts(step, loose_.rates, all_learned ? kSingleShare : 1, tuner);
    step_parts(step, loose_.others, 1, tuner);
    for (const RateRidge& ridge : ridges_) {
      ridge.run(step, std::span(tuner, ridge.most_held()));
      tuner += ridge.most_held();
    }
  }

  // Among a large tree's many variables these few count for little in the mix, and yet the run
  // waits for them.
  double least_share() const override {
    return loose_.partitions.empty() ? Move::least_share() : 0.18;
  }

 private:
  void trade_shares(Step& step) {
    std::vector<int> order;
    for (int p = 0; const PartitionSteps& partition : loose_.partitions) {
      if (partition.rate().is_share && partition.has_learned()) order.push_back(p);
      ++p;
    }
    for (int round = 0; round < kRoundsOfTrade; ++round) {
      for (int i = 1; i < std::ssize(order); ++i)
        std::swap(order[i], order[draw_index(step.rng(), i + 1)]);
      for (std::size_t i = 1; i < order.size(); i += 2) {
        loose_.partitions[order[i]].trade(step, tuners()[2 * order[i] + 1],
                                          loose_.partitions[order[i - 1]]);
      }
    }
  }

  static void step_parts(Step& step, std::span<const Parameter* const> parameters, double share,
                         Tuner*& tuner) {
    for (const Parameter* parameter : parameters) {
      for (int i = 0; i < parameter->size(); ++i, ++tuner) {
        if (share < 1 && draw_uniform(step.rng()) > share) continue;
        const double jump = step.jump(*tuner);
        step.learn(*tuner, step.decide(parameter->perturb(step.state(), i, jump, step.rng())));
      }
    }
  }

  LooseParameters loose_;
  std::vector<RateRidge> ridges_;
};

// A partition that shares its branches' rates has a relative rate, and any other a clock's own.
PartitionRate rate_of(const DatingModel& dating, const PartitionLikelihood& partition) {
  PartitionRate rate{dating.clock, partition.index()};
  if (dating.relaxed != nullptr) {
    rate.parameter = &dating.relaxed->rates_by_partition();
    rate.part = rate.parameter->part_of(dating.clock->length_inputs(rate.partition).back().id);
    if (rate.part < 0) {
      rate.parameter = &dating.clock->rate();
      rate.part = dating.relaxed->group_of(rate.partition);
      rate.of_group = dating.relaxed;
    }
  } else if (dynamic_cast<const StrictClock*>(dating.clock) != nullptr) {
    rate.parameter = &dating.clock->rate();
    rate.part = rate.partition;
  } else {
    return {};
  }
  const std::vector<int>& pooled = rate.parameter->pooled();
  rate.is_share =
      !rate.parameter->spec().is_free() && std::ranges::binary_search(pooled, rate.part);
  return rate.is_share && pooled.size() == 1 ? PartitionRate() : rate;
}

// Gives each partition its rate, and the parameters that it reads every part of.
LooseParameters sort_parameters(const DatingModel& dating,
                                std::vector<const Parameter*> parameters) {
  LooseParameters loose;
  std::set<int> seen;
  for (const PartitionLikelihood* partition : dating.partitions) {
    if (!seen.insert(partition->index()).second) continue;  // It must not trade with itself.
    const PartitionRate rate = rate_of(dating, *partition);
    if (std::erase(parameters, rate.parameter) > 0) loose.rates.push_back(rate.parameter);
    const auto is_own = [&](const Parameter* parameter) {
      const auto is_part = [&](Variable input) { return parameter->part_of(input.id) >= 0; };
      return std::ranges::count_if(partition->inputs(), is_part) == parameter->size();
    };
    const auto others = std::ranges::stable_partition(parameters, is_own).begin();
    PartitionSteps steps(
        ParameterBlock({parameters.begin(), others}, ParameterBlock::Ratios::kRoots), rate);
    // A relaxed clock's own rate is left to clock_scale, unless it has parameters to go with it.
    if ((rate.parameter == nullptr || rate.of_group != nullptr) && steps.dimension() < 2) continue;
    loose.partitions.push_back(std::move(steps));
    parameters.erase(parameters.begin(), others);
  }
  loose.others = std::move(parameters);
  return loose;
}

}  // namespace

std::unique_ptr<Move> parameters(Model& model) {
  const DatingModel dating(model);
  std::vector<const Parameter*> chosen;
  const auto* mixed = model.find<MixedClock>();
  int count = 0;
  for (const Parameter* parameter : model.find_all<Parameter>()) {
    const bool has_own_move =
        (mixed != nullptr && parameter == &mixed->autocorrelation()) ||
        parameter->owner() == Parameter::Owner::kTreePrior ||
        (dating.relaxed != nullptr &&
         (parameter == &dating.relaxed->rate() || parameter == &dating.relaxed->variance()));
    if (has_own_move || !parameter->can_move()) continue;
    chosen.push_back(parameter);
    count += parameter->size();
  }
  LooseParameters loose = sort_parameters(dating, std::move(chosen));
  if (loose.partitions.empty() && count == 0) return nullptr;
  double evaluations = kSingleShare * count;
  for (const Parameter* other : loose.others) evaluations += (1 - kSingleShare) * other->size();
  for (const PartitionSteps& partition : loose.partitions)
    evaluations += partition.proposal_count() + (partition.rate().is_share ? kRoundsOfTrade : 0);
  const double each =
      kProposalWork + dating.likelihood_work() / std::max<double>(1, dating.partitions.size());
  std::vector<RateRidge> ridges;
  double work = evaluations * each;
  for (const PartitionLikelihood* partition : dating.partitions) {
    const auto* rates = dynamic_cast<const SiteRates*>(partition);
    if (rates == nullptr) continue;
    constexpr double kProjectionWork = 30'000;
    work += ridges.emplace_back(*rates).step_count() * (each + kProjectionWork);
  }
  return std::make_unique<ParameterSteps>(std::move(loose), std::move(ridges), count, work);
}

}  // namespace stemcrown::moves
