#include "joint_kernel.hpp"

#include "stemcrown/core/numeric.hpp"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "joint_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stemcrown::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, kAgePoints>;
using Vector = hn::Vec<Tag>;

HWY_INLINE Vector all(double x) { return hn::Set(Tag(), x); }
HWY_INLINE Vector load(const double* at) { return hn::Load(Tag(), at); }
HWY_INLINE void store(Vector values, double* at) { hn::Store(values, Tag(), at); }
HWY_INLINE int lanes() { return static_cast<int>(hn::Lanes(Tag())); }

// Of a number that is not positive. It is 0 far below, and also for infinity less infinity.
HWY_INLINE Vector exp_or_zero(Vector x) {
  constexpr double kLeast = -700;
  const auto counts = hn::Gt(x, all(kLeast));
  return hn::IfThenElseZero(counts, hn::Exp(Tag(), hn::IfThenElseZero(counts, x)));
}

HWY_INLINE void set_pairs(AgePairs& pairs, int at, Vector duration, Vector parent_shift,
                          Vector child_shift, Vector level_gap) {
  store(hn::IfThenElse(hn::Gt(duration, all(0)), duration, all(1)), &pairs.duration[at]);
  store(parent_shift, &pairs.parent_shift[at]);
  store(child_shift, &pairs.child_shift[at]);
  store(hn::IfThenElseZero(hn::Gt(level_gap, all(0)), level_gap), &pairs.level_gap[at]);
}

// Minus infinity where the pair is out of order, or the weight is not a number.
HWY_INLINE Vector if_ordered(Vector duration, Vector log_weight) {
  const auto counts = hn::And(hn::Gt(duration, all(0)), hn::Lt(log_weight, all(kInfinity)));
  return hn::IfThenElse(counts, log_weight, all(-kInfinity));
}

void weigh_pairs(const AgeTerms& terms, int v, const AgePoints& parent, const AgePoints& child,
                 AgePoints::Row& log_weights) {
  AgePairs pairs;
  pairs.count = kAgePoints;
  for (int i = 0; i < kAgePoints; i += lanes()) {
    set_pairs(pairs, i, hn::Sub(load(&parent.age[i]), load(&child.age[i])), load(&parent.shift[i]),
              load(&child.shift[i]), hn::Sub(load(&parent.level[i]), load(&child.level[i])));
  }
  alignas(64) AgePoints::Row branch;
  terms.weigh_branch(v, pairs, branch.data());
  for (int i = 0; i < kAgePoints; i += lanes()) {
    const Vector duration = hn::Sub(load(&parent.age[i]), load(&child.age[i]));
    store(if_ordered(duration, hn::Add(load(&log_weights[i]), load(&branch[i]))), &log_weights[i]);
  }
}

void sum_over_child(const AgeTerms& terms, int v, AgePoints& parent, const AgePoints& child) {
  // One row of pairs for each of the child's points that can be taken at all.
  std::array<int, kAgePoints> rows{};
  int row_count = 0;
  for (int j = 0; j < kAgePoints; ++j) {
    rows[row_count] = j;
    row_count += child.log_weight[j] > -kInfinity && child.age[j] < parent.age.back() ? 1 : 0;
  }
  AgePairs pairs;
  pairs.count = row_count * kAgePoints;
  for (int r = 0; r < row_count; ++r) {
    for (int i = 0, j = rows[r]; i < kAgePoints; i += lanes()) {
      set_pairs(pairs, r * kAgePoints + i, hn::Sub(load(&parent.age[i]), all(child.age[j])),
                load(&parent.shift[i]), all(child.shift[j]),
                hn::Sub(load(&parent.level[i]), all(child.level[j])));
    }
  }
  alignas(64) AgePairs::Table table;
  terms.weigh_branch(v, pairs, table.data());
  // Taking it off keeps the weights small up a deep tree.
  const double level = std::ranges::max(child.log_weight);
  for (int i = 0; i < kAgePoints; i += lanes()) {
    Vector top = all(-kInfinity);
    for (int r = 0; r < row_count; ++r) {
      double* at = &table[r * kAgePoints + i];
      const Vector weight = if_ordered(hn::Sub(load(&parent.age[i]), all(child.age[rows[r]])),
                                       hn::Add(load(at), all(child.log_weight[rows[r]] - level)));
      store(weight, at);
      top = hn::Max(top, weight);
    }
    Vector sum = all(0);
    for (int r = 0; r < row_count; ++r)
      sum = hn::Add(sum, exp_or_zero(hn::Sub(load(&table[r * kAgePoints + i]), top)));
    const Vector message = hn::Add(top, hn::Log(Tag(), hn::Max(sum, all(1))));
    store(hn::Add(load(&parent.log_weight[i]), message), &parent.log_weight[i]);
  }
}

int pick(const AgePoints::Row& log_weights, double part) {
  const double top = std::ranges::max(log_weights);
  alignas(64) AgePoints::Row sums;
  for (int i = 0; i < kAgePoints; i += lanes())
    store(exp_or_zero(hn::Sub(load(&log_weights[i]), all(top))), &sums[i]);
  for (int i = 1; i < kAgePoints; ++i) sums[i] += sums[i - 1];
  int index = 0;
  for (int i = 0; i < kAgePoints - 1; ++i) index += sums[i] < part * sums.back() ? 1 : 0;
  return index;
}

// One law's log density, but for -log(scale) / 2, whose logs the laws take together.
HWY_INLINE Vector weigh_law(const BranchLaw& law, const AgePairs& pairs, int at,
                            Vector log_duration, Vector& scale) {
  const Vector half = all(0.5);
  const Vector duration = load(&pairs.duration[at]);
  const Vector quarter = hn::Mul(duration, all(law.brownian / 4));
  const Vector above =
      hn::NegMulAdd(all(law.tilt_above), load(&pairs.parent_shift[at]), all(law.above));
  Vector mean = hn::Sub(above, quarter);
  Vector variance = hn::MulAdd(quarter, all(law.to_tip ? 2 : 1), all(law.noise));
  Vector squares = all(0);
  if (law.brownian > 0 && !law.to_tip) {
    const Vector below =
        hn::NegMulAdd(all(law.tilt_below), load(&pairs.child_shift[at]), all(law.below));
    const Vector step = hn::MulAdd(quarter, all(2), hn::Sub(below, above));
    mean = hn::Mul(half, hn::Add(above, below));
    squares = hn::Div(hn::Mul(step, step), hn::Mul(quarter, all(4)));
    scale = hn::Mul(scale, quarter);
  }
  mean = hn::Add(hn::Sub(mean, all(law.noise / 2)), log_duration);
  if (law.sites == 0) {
    const Vector residual = hn::Sub(all(law.log_length), mean);
    scale = hn::Mul(scale, variance);
    return hn::Mul(all(-0.5), hn::Add(squares, hn::Div(hn::Mul(residual, residual), variance)));
  }
  // The length's slope in the score is sqrt(variance / stiffness), which meets the density's
  // 1 / sqrt(variance).
  const Vector stiffness = hn::MulAdd(all(law.events), variance, all(1));
  const Vector give = hn::Div(all(1), stiffness);
  const Vector log_length = hn::MulAdd(hn::Sqrt(hn::Mul(variance, give)), all(law.score),
                                       hn::Mul(hn::MulAdd(variance, all(law.slope), mean), give));
  const Vector residual = hn::Sub(log_length, mean);
  scale = hn::Mul(scale, stiffness);
  constexpr double kLargestLog = 600;
  const Vector length =
      hn::Exp(Tag(), hn::Min(hn::Max(log_length, all(-kLargestLog)), all(kLargestLog)));
  const Vector likelihood =
      hn::NegMulAdd(all(law.sites), length, hn::Mul(all(law.events), log_length));
  return hn::NegMulAdd(half, hn::Add(squares, hn::Div(hn::Mul(residual, residual), variance)),
                       likelihood);
}

void weigh_all_laws(std::span<const BranchLaw> laws, const AgePairs& pairs, double* log_weights) {
  // So many scales, each of two factors above 1e-30, cannot underflow.
  constexpr std::size_t kLawsPerLog = 5;
  for (int at = 0; at < pairs.count; at += lanes()) {
    const Vector log_duration = hn::Log(Tag(), load(&pairs.duration[at]));
    Vector sum = all(0);
    for (std::size_t first = 0; first < laws.size(); first += kLawsPerLog) {
      Vector scale = all(1);
      for (std::size_t i = first; i < std::min(laws.size(), first + kLawsPerLog); ++i)
        sum = hn::Add(sum, weigh_law(laws[i], pairs, at, log_duration, scale));
      // Without Brownian motion the scale is a constant.
      if (laws[0].brownian > 0) sum = hn::NegMulAdd(all(0.5), hn::Log(Tag(), scale), sum);
    }
    store(sum, log_weights + at);
  }
}

void weigh_one_count(const CountLaw& law, const AgePairs& pairs, double* log_weights) {
  for (int at = 0; at < pairs.count; at += lanes()) {
    const Vector time = hn::Add(load(&pairs.duration[at]), all(law.offset));
    const Vector expected = hn::Mul(time, all(law.pace));
    const Vector miss = hn::MulSub(all(2), hn::Sqrt(hn::Add(expected, all(1))), all(law.centre));
    const Vector count = hn::MulSub(all(law.events), hn::Log(Tag(), time), expected);
    store(hn::NegMulAdd(all(law.precision / 2), hn::Mul(miss, miss), count), log_weights + at);
  }
}

void weigh_heavy_tail(double dispersion, double nodes, const AgePairs& pairs, double* log_weights) {
  for (int at = 0; at < pairs.count; at += lanes()) {
    const Vector z = hn::Mul(all(nodes), load(&pairs.level_gap[at]));
    const Vector tail = hn::Log1p(Tag(), hn::Mul(all(dispersion), z));
    store(hn::Add(load(log_weights + at), hn::NegMulAdd(all(1 + 1 / dispersion), tail, z)),
          log_weights + at);
  }
}

}  // namespace

JointKernel make_joint_kernel() {
  return {weigh_pairs, sum_over_child, pick, weigh_all_laws, weigh_one_count, weigh_heavy_tail};
}

}  // namespace stemcrown::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemcrown {

HWY_EXPORT(make_joint_kernel);

const JointKernel& joint_kernel() {
  static const JointKernel kernel = HWY_DYNAMIC_DISPATCH(make_joint_kernel)();
  return kernel;
}

}  // namespace stemcrown
#endif
