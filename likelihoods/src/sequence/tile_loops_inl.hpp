// Highway includes this file once for each instruction set.
#if defined(STEMCROWN_TILE_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STEMCROWN_TILE_LOOPS_INL
#undef STEMCROWN_TILE_LOOPS_INL
#else
#define STEMCROWN_TILE_LOOPS_INL
#endif

#include <algorithm>
#include <cstddef>

#include "sequence/lanes_inl.hpp"
#include "sequence/tile_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace stemcrown::HWY_NAMESPACE {

template <int kStates>
class SimdTileLoops final : public TileLoops {
 public:
  explicit SimdTileLoops(int categories) : categories_(categories) {}

  void join(const double* matrices, Source a, Source b, double* out) const override {
    for (int c = 0; c < categories_; ++c, matrices += kStates * kStates, out += kCategory) {
      const double* x = a.values + (a.shared ? 0 : c * kCategory);
      const double* y = b.values + (b.shared ? 0 : c * kCategory);
      for (int site = 0; site < kTileSites; site += 2 * kLanes) {
        join_pair(matrices, x + site, y + site, out + site);
      }
    }
  }

  void multiply(const double* a, const double* b, double* out) const override {
    for (int k = 0, end = categories_ * kCategory; k < end; k += kLanes) {
      hn::Store(hn::Mul(load(a + k), load(b + k)), Wide(), out + k);
    }
  }

  void scale(const double* a, const double* factors, double* out) const override {
    for (int k = 0, end = categories_ * kCategory; k < end; k += kLanes) {
      hn::Store(hn::Mul(load(a + k), load(factors + k % kTileSites)), Wide(), out + k);
    }
  }

  void dot(const double* a, const double* b, double* sums) const override {
    WideVector totals[kTileSites / kLanes];
    for (WideVector& total : totals) total = hn::Zero(Wide());
    for (const double* end = a + categories_ * kCategory; a < end;) {
      for (WideVector& total : totals) {
        total = hn::MulAdd(load(a), load(b), total);
        a += kLanes;
        b += kLanes;
      }
    }
    for (int k = 0; k < kTileSites / kLanes; ++k) hn::StoreU(totals[k], Wide(), sums + k * kLanes);
  }

  void add_products(Rows a, Rows b, int length, double* out, int stride) const override {
    const std::ptrdiff_t step = length;
    for (int j = 0; j < b.count; j += kColumns) {
      for (int i = 0; i < a.count; i += kRows) {
        add_corner({a.values + i * step, a.count - i}, {b.values + j * step, b.count - j}, length,
                   out + static_cast<std::ptrdiff_t>(i) * stride + j, stride);
      }
    }
  }

 private:
  static constexpr int kCategory = kStates * kTileSites;
  // Twelve sums and their operands fill the sixteen registers of AVX2.
  static constexpr int kRows = 4;
  static constexpr int kColumns = 3;

  static HWY_INLINE WideVector load(const double* values) { return hn::LoadU(Wide(), values); }

  // Two vectors of sites share each entry of the matrix.
  static HWY_INLINE void join_pair(const double* matrix, const double* x, const double* y,
                                   double* out) {
    WideVector in[kStates][2];
    for (int j = 0; j < kStates; ++j) {
      for (int h = 0; h < 2; ++h) {
        const int at = j * kTileSites + h * kLanes;
        in[j][h] = hn::Mul(load(x + at), load(y + at));
      }
    }
    for (int i = 0; i < kStates; ++i, matrix += kStates, out += kTileSites) {
      auto first = hn::Mul(hn::Set(Wide(), matrix[0]), in[0][0]);
      auto second = hn::Mul(hn::Set(Wide(), matrix[0]), in[0][1]);
      for (int j = 1; j < kStates; ++j) {
        first = hn::MulAdd(hn::Set(Wide(), matrix[j]), in[j][0], first);
        second = hn::MulAdd(hn::Set(Wide(), matrix[j]), in[j][1], second);
      }
      hn::Store(first, Wide(), out);
      hn::Store(second, Wide(), out + kLanes);
    }
  }

  // Where rows run out, the last is repeated and its sums are dropped.
  static void add_corner(Rows a, Rows b, int length, double* out, int stride) {
    const double* x[kRows];
    const double* y[kColumns];
    for (int i = 0; i < kRows; ++i) x[i] = a.values + std::min(i, a.count - 1) * length;
    for (int j = 0; j < kColumns; ++j) y[j] = b.values + std::min(j, b.count - 1) * length;
    WideVector sums[kRows * kColumns];
    for (WideVector& sum : sums) sum = hn::Zero(Wide());
    for (int k = 0; k < length; k += kLanes) {
      for (int i = 0; i < kRows; ++i) {
        for (int j = 0; j < kColumns; ++j) {
          sums[i * kColumns + j] =
              hn::MulAdd(load(x[i] + k), load(y[j] + k), sums[i * kColumns + j]);
        }
      }
    }
    double totals[kRows * kColumns];
    for (int e = 0; e < kRows * kColumns; ++e) {
      totals[e] = hn::GetLane(hn::SumOfLanes(Wide(), sums[e]));
    }
    for (int i = 0; i < std::min(kRows, a.count); ++i) {
      for (int j = 0; j < std::min(kColumns, b.count); ++j) {
        out[i * stride + j] += totals[i * kColumns + j];
      }
    }
  }

  int categories_;
};

}  // namespace stemcrown::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
