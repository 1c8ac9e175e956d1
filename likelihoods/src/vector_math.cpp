#include "stemcrown/likelihoods/vector_math.hpp"

#include <algorithm>

// Arrays of vectors need a size that is known when compiling.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector_math.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stemcrown::vector_math::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Wide = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;

// `job` takes a tag and the index of its first lane.
template <typename Job>
HWY_INLINE void each(std::size_t count, const Job& job) {
  std::size_t i = 0;
  for (; i + hn::Lanes(Wide()) <= count; i += hn::Lanes(Wide())) job(Wide(), i);
  for (; i < count; ++i) job(Single(), i);
}

// The sums and their operands fill the registers, of which AVX-512 has twice as many.
using Capped = hn::CappedTag<double, 8>;
constexpr int kRows = 4;
constexpr int kColumns = hn::MaxLanes(Capped()) == 8 ? 6 : 3;

// Where rows run out, the last is repeated and its sums are dropped.
void add_corner(Rows a, Rows b, int length, double factor, double* out, std::ptrdiff_t stride) {
  const Capped d;
  const double* x[kRows];
  const double* y[kColumns];
  for (int i = 0; i < kRows; ++i) x[i] = a.values + std::min(i, a.count - 1) * a.stride;
  for (int j = 0; j < kColumns; ++j) y[j] = b.values + std::min(j, b.count - 1) * b.stride;
  hn::Vec<Capped> sums[kRows * kColumns];
#pragma GCC unroll 24
  for (auto& sum : sums) sum = hn::Zero(d);
  for (int k = 0; k < length; k += static_cast<int>(hn::Lanes(d))) {
#pragma GCC unroll 6
    for (int j = 0; j < kColumns; ++j) {
      const auto column = hn::LoadU(d, y[j] + k);
#pragma GCC unroll 4
      for (int i = 0; i < kRows; ++i)
        sums[i * kColumns + j] = hn::MulAdd(hn::LoadU(d, x[i] + k), column, sums[i * kColumns + j]);
    }
  }
  double totals[kRows * kColumns];
#pragma GCC unroll 24
  for (int e = 0; e < kRows * kColumns; ++e) totals[e] = hn::GetLane(hn::SumOfLanes(d, sums[e]));
  for (int i = 0; i < std::min(kRows, a.count); ++i) {
    for (int j = 0; j < std::min(kColumns, b.count); ++j)
      out[i * stride + j] += factor * totals[i * kColumns + j];
  }
}

}  // namespace

// Long rows are taken in stretches, so that a few of b stay in the nearest cache.
void dot_products_loop(Rows a, Rows b, int length, double factor, double* out,
                       std::ptrdiff_t stride) {
  constexpr int kStretch = 384;
  for (int k = 0; k < length; k += kStretch) {
    for (int j = 0; j < b.count; j += kColumns) {
      for (int i = 0; i < a.count; i += kRows) {
        add_corner({a.values + i * a.stride + k, a.count - i, a.stride},
                   {b.values + j * b.stride + k, b.count - j, b.stride},
                   std::min(kStretch, length - k), factor, out + i * stride + j, stride);
      }
    }
  }
}

void exp_loop(std::span<const double> in, double* out) {
  each(in.size(), [&](auto d, std::size_t i)
                      HWY_ATTR { hn::StoreU(hn::Exp(d, hn::LoadU(d, &in[i])), d, out + i); });
}

void arcsine_loop(std::span<const double> lengths, double saturation, double* angles,
                  double* slopes) {
  constexpr double kSaturated = -700;
  each(lengths.size(), [&](auto d, std::size_t i) HWY_ATTR {
    const auto one = hn::Set(d, 1);
    const auto exponent = hn::Mul(hn::LoadU(d, &lengths[i]), hn::Set(d, -1 / saturation));
    const auto decay = hn::Expm1(d, hn::Max(exponent, hn::Set(d, kSaturated)));
    const auto p = hn::Mul(decay, hn::Set(d, -saturation));
    const auto half = hn::Asin(d, hn::Sqrt(p));
    hn::StoreU(hn::Add(half, half), d, angles + i);
    hn::StoreU(hn::Div(hn::Add(one, decay), hn::Sqrt(hn::Mul(p, hn::Sub(one, p)))), d, slopes + i);
  });
}

// Four rows at once, so that `out` is loaded and stored less often.
void product_loop(const double* matrix, std::span<const double> vector, double* out) {
  const std::size_t size = vector.size();
  for (std::size_t first = 0; first < size; first += 4) {
    const double* rows[4];
    double factors[4];
    for (std::size_t k = 0; k < 4; ++k) {
      rows[k] = matrix + std::min(first + k, size - 1) * size;
      factors[k] = first + k < size ? vector[first + k] : 0;
    }
    each(size, [&](auto d, std::size_t i) HWY_ATTR {
      auto sum = hn::LoadU(d, out + i);
      for (int k = 0; k < 4; ++k)
        sum = hn::MulAdd(hn::Set(d, factors[k]), hn::LoadU(d, rows[k] + i), sum);
      hn::StoreU(sum, d, out + i);
    });
  }
}

}  // namespace stemcrown::vector_math::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemcrown::vector_math {

HWY_EXPORT(exp_loop);
HWY_EXPORT(arcsine_loop);
HWY_EXPORT(product_loop);
HWY_EXPORT(dot_products_loop);

void exp(std::span<const double> in, double* out) { HWY_DYNAMIC_DISPATCH(exp_loop)(in, out); }

void arcsine(std::span<const double> lengths, double saturation, double* angles, double* slopes) {
  HWY_DYNAMIC_DISPATCH(arcsine_loop)(lengths, saturation, angles, slopes);
}

void add_product(const double* matrix, std::span<const double> vector, double* out) {
  HWY_DYNAMIC_DISPATCH(product_loop)(matrix, vector, out);
}

void add_dot_products(Rows a, Rows b, int length, double factor, double* out,
                      std::ptrdiff_t stride) {
  HWY_DYNAMIC_DISPATCH(dot_products_loop)(a, b, length, factor, out, stride);
}

}  // namespace stemcrown::vector_math
#endif
