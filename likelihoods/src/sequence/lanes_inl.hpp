// Highway includes this file once for each instruction set.
#if defined(STEMCROWN_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STEMCROWN_LANES_INL
#undef STEMCROWN_LANES_INL
#else
#define STEMCROWN_LANES_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stemcrown::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Any part of a row.
using Wide = hn::CappedTag<double, 4>;
using WideVector = hn::Vec<Wide>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Wide()));

/// The categories of one state, or as many of them as fit.
template <int kWidth>
using Categories = hn::CappedTag<double, kWidth>;
template <int kWidth>
inline constexpr int kCategoryLanes = static_cast<int>(hn::MaxLanes(Categories<kWidth>()));

/// The exponent given to a zero: lower than any that a likelihood reaches.
inline constexpr double kExponentOfZero = -1e15;
/// Added to a whole number, this leaves it in the low bits, biased like a double's exponent.
inline constexpr double kExponentShifter = 0x1p52 + 1023;

/// floor(log2(x)) for a positive x, and -1023 for zero.
template <class D>
HWY_INLINE hn::Vec<D> exponent_of(D d, hn::Vec<D> x) {
  const hn::RebindToUnsigned<D> bits;
  const auto biased = hn::BitCast(d, hn::ShiftRight<52>(hn::BitCast(bits, x)));
  return hn::Sub(hn::Or(biased, hn::Set(d, 0x1p52)), hn::Set(d, kExponentShifter));
}

/// For a whole number up to 1023. Zero below -1022.
template <class D>
HWY_INLINE hn::Vec<D> power_of_two(D d, hn::Vec<D> exponent) {
  const hn::RebindToUnsigned<D> bits;
  const auto shifted = hn::Add(hn::Max(exponent, hn::Set(d, -1023)), hn::Set(d, kExponentShifter));
  return hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(bits, shifted)));
}

/// Lane k of the result is the sum of the lanes of rows[k].
HWY_INLINE WideVector sum_each(const WideVector (&rows)[kLanes]) {
#if HWY_TARGET == HWY_SCALAR
  return rows[0];
#else
  const Wide d;
  const auto first =
      hn::Add(hn::InterleaveLower(d, rows[0], rows[1]), hn::InterleaveUpper(d, rows[0], rows[1]));
  if constexpr (kLanes == 2) return first;
  const auto second = hn::Add(hn::InterleaveLower(d, rows[kLanes - 2], rows[kLanes - 1]),
                              hn::InterleaveUpper(d, rows[kLanes - 2], rows[kLanes - 1]));
  return hn::Add(hn::ConcatUpperLower(d, second, first), hn::ConcatLowerUpper(d, second, first));
#endif
}

}  // namespace stemcrown::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
