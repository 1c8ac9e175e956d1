// Highway includes this file once for each instruction set.
#if defined(STEMCROWN_TILE_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STEMCROWN_TILE_LOOPS_INL
#undef STEMCROWN_TILE_LOOPS_INL
#else
#define STEMCROWN_TILE_LOOPS_INL
#endif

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

 private:
  static constexpr int kCategory = kStates * kTileSites;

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

  int categories_;
};

}  // namespace stemcrown::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
