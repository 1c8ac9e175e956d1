// Highway includes this file once for each instruction set.
#if defined(STEMCROWN_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STEMCROWN_ROWS_INL
#undef STEMCROWN_ROWS_INL
#else
#define STEMCROWN_ROWS_INL
#endif

#include <cstddef>
#include <span>

#include "sequence/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stemcrown::HWY_NAMESPACE {

/// The loops over one plane of rows. With four categories a vector holds one state, so a product
/// with a matrix needs no shuffle. With one category a vector holds neighbouring states.
template <int kStates, int kWidth>
struct RowLoops {
  static constexpr std::size_t kRow = kStates * kWidth;

  struct Source {
    const double* values;
    const int* index;
    HWY_INLINE const double* row(std::size_t k) const { return values + index[k] * kRow; }
  };

  /// out = matrix (a b). Returns the least sum over the states of a b.
  static double join(const double* HWY_RESTRICT matrix, Source a, Source b, std::size_t count,
                     double* out) {
    const Wide d;
    auto lowest = hn::Set(d, 1);
    for (std::size_t k = 0; k < count; ++k, out += kRow) {
      const double* x = a.row(k);
      const double* y = b.row(k);
      for (int lane = 0; lane < kWidth; lane += kLanes) {
        WideVector in[kStates];
        for (int j = 0; j < kStates; ++j) in[j] = hn::Mul(state(x + lane, j), state(y + lane, j));
        auto total = in[0];
        for (int j = 1; j < kStates; ++j) total = hn::Add(total, in[j]);
        lowest = hn::Min(lowest, total);
        WideVector result[kVectors];
        multiply(matrix + lane, in, result);
        for (int i = 0; i < kVectors; ++i) hn::Store(result[i], d, out + lane + i * kStep);
      }
    }
    return hn::GetLane(hn::MinOfLanes(d, lowest));
  }

  /// out = (matrix a) b.
  static void descend(const double* HWY_RESTRICT matrix, Source a, Source b, std::size_t count,
                      double* out) {
    const Wide d;
    for (std::size_t k = 0; k < count; ++k, out += kRow) {
      const double* x = a.row(k);
      const double* y = b.row(k);
      for (int lane = 0; lane < kWidth; lane += kLanes) {
        WideVector in[kStates];
        for (int j = 0; j < kStates; ++j) in[j] = state(x + lane, j);
        WideVector result[kVectors];
        multiply(matrix + lane, in, result);
        for (int i = 0; i < kVectors; ++i) {
          const int at = lane + i * kStep;
          hn::Store(hn::Mul(result[i], hn::Load(d, y + at)), d, out + at);
        }
      }
    }
  }

  /// Stores, or adds, the sum of a b over each row.
  template <bool kAdd>
  static void dot(Source a, Source b, std::size_t count, double* sums) {
    const Wide d;
    std::size_t k = 0;
    for (; k + kLanes <= count; k += kLanes) {
      WideVector rows[kLanes];
      for (int m = 0; m < kLanes; ++m) rows[m] = lane_dot(a.row(k + m), b.row(k + m));
      hn::Store(kAdd ? hn::Add(sum_each(rows), hn::Load(d, sums + k)) : sum_each(rows), d,
                sums + k);
    }
    for (; k < count; ++k) {
      const double sum = hn::GetLane(hn::SumOfLanes(d, lane_dot(a.row(k), b.row(k))));
      sums[k] = kAdd ? sums[k] + sum : sum;
    }
  }

 private:
  // The vectors that hold all the states of some categories, and the distance between them.
  static constexpr int kStep = kWidth == 1 ? kLanes : kWidth;
  static constexpr int kVectors = kRow / kStep;

  static HWY_INLINE WideVector state(const double* row, int j) {
    if constexpr (kWidth == 1) return hn::Set(Wide(), row[j]);
    return hn::Load(Wide(), row + j * kWidth);
  }

  static HWY_INLINE void multiply(const double* matrix, const WideVector (&in)[kStates],
                                  WideVector (&out)[kVectors]) {
    // Several sums at once hide the latency of each, and still fit in the registers.
    constexpr int kAtOnce = kVectors % 10 == 0 ? 10 : kVectors;
    for (int first = 0; first < kVectors; first += kAtOnce) {
      const double* column = matrix + first * kStep;
      WideVector sums[kAtOnce];
      for (int i = 0; i < kAtOnce; ++i)
        sums[i] = hn::Mul(hn::Load(Wide(), column + i * kStep), in[0]);
      for (int j = 1; j < kStates; ++j) {
        column += kRow;
        for (int i = 0; i < kAtOnce; ++i) {
          sums[i] = hn::MulAdd(hn::Load(Wide(), column + i * kStep), in[j], sums[i]);
        }
      }
      for (int i = 0; i < kAtOnce; ++i) out[first + i] = sums[i];
    }
  }

  static HWY_INLINE WideVector lane_dot(const double* x, const double* y) {
    const Wide d;
    auto sum = hn::Mul(hn::Load(d, x), hn::Load(d, y));
    for (std::size_t at = kLanes; at < kRow; at += kLanes) {
      sum = hn::MulAdd(hn::Load(d, x + at), hn::Load(d, y + at), sum);
    }
    return sum;
  }
};

}  // namespace stemcrown::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
