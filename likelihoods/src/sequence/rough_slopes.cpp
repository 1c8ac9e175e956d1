#include "sequence/rough_slopes.hpp"

#include <cmath>
#include <ranges>

// Arrays of vectors need a size that is known when compiling.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sequence/rough_slopes.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "sequence/transitions_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stemcrown::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

std::unique_ptr<RoughSlopes> make_rough_for_target(const SitePatterns& /*patterns*/,
                                                   RowShape /*shape*/) {
  return nullptr;
}

#else

namespace {

using Singles = hn::CappedTag<float, 16>;
using SingleVector = hn::Vec<Singles>;
using AlignedSingles = std::vector<float, boost::alignment::aligned_allocator<float, 64> >;
constexpr int kSingleLanes = static_cast<int>(hn::MaxLanes(Singles()));

// The power of two that brings the greatest of four categories to between 1 and 2, if it is not
// tiny.
HWY_INLINE SingleVector scale_for(SingleVector tops) {
  const hn::RebindToUnsigned<Singles> bits;
  tops = hn::Max(tops, hn::Shuffle2301(tops));
  tops = hn::Max(hn::Max(tops, hn::Set(Singles(), 0x1p-60F)), hn::Shuffle1032(tops));
  const auto exponent = hn::And(hn::BitCast(bits, tops), hn::Set(bits, 0x7F800000));
  return hn::BitCast(Singles(), hn::Sub(hn::Set(bits, 0x7F000000), exponent));
}

// Rows are stored by plane, then state, then category. Adjoints are held over the prior of their
// state and category: since the model is reversible, a branch's matrix then carries them down too.
template <int kStates, bool kOnePlane>
class SimdRoughSlopes final : public RoughSlopes {
 public:
  SimdRoughSlopes(const SitePatterns& patterns, int planes)
      : patterns_(patterns),
        tree_(patterns.tree()),
        planes_(planes),
        transitions_(planes),
        places_(tree_.node_count()),
        matrices_(tree_.root() * planes * kMatrix),
        generator_(planes * kMatrix),
        prior_(row_size()) {
    lay_out();
    for (float* value = rows_.data(); const std::uint32_t allowed : patterns.state_sets()) {
      for (int i = 0; i < planes * kStates; ++i)
        value = std::fill_n(value, 4, static_cast<float>(allowed >> (i % kStates) & 1U));
    }
  }

  void find(const SubstitutionModel& model, std::span<const double> lengths,
            std::span<double> slopes) override {
    const std::span<const int> branches = tree_.postorder().first(tree_.root());
    const int right = tree_.right(tree_.root());
    set_model(model);
    for (const int v : branches) join(v, v == right ? 0 : lengths[v]);
    pull_sites(model);
    for (const int v : std::views::reverse(tree_.internal_nodes())) {
      if (v != tree_.root()) slopes[v] = pull(v);
      for (const int child : tree_.children(v)) {
        if (tree_.is_tip(child)) slopes[child] = pull(child);
      }
    }
    slopes[right] = 0;
  }

 private:
  static constexpr std::size_t kPlane = 4 * kStates;
  static constexpr std::size_t kMatrix = kStates * kPlane;
  static constexpr int kVectors = kPlane / kSingleLanes;

  // In rows. The letters come first, and stand for both children of a tip.
  struct Place {
    std::size_t message = 0;
    std::size_t adjoint = 0;
  };
  struct Child {
    const float* rows;
    float* adjoint;
    const int* index;
  };

  int planes() const { return kOnePlane ? 1 : planes_; }
  std::size_t row_size() const { return planes() * kPlane; }
  std::size_t row_count(int v) const { return patterns_.repeats().node(v).left.size(); }

  // An adjoint is needed only until its subtree is done, so those of cousins share their memory.
  void lay_out() {
    const std::size_t letters = patterns_.state_sets().size();
    std::size_t rows = letters;
    for (const int v : tree_.postorder().first(tree_.root()))
      places_[v].message = std::exchange(rows, rows + row_count(v));
    std::vector<std::size_t> ends(tree_.node_count(), letters);
    for (const int v : std::views::reverse(tree_.internal_nodes())) {
      const auto [left, right] = tree_.children(v);
      places_[left].adjoint = ends[v];
      places_[right].adjoint = ends[v] + row_count(left);
      ends[left] = ends[right] = places_[right].adjoint + row_count(right);
    }
    rows_.resize(rows * row_size());
    scales_.resize(rows);
    adjoints_.resize(std::ranges::max(ends) * row_size());
  }

  Child child(int v, int side) {
    const SiteRepeats::Node& node = patterns_.repeats().node(v);
    const Place place = tree_.is_tip(v) ? Place() : places_[tree_.children(v)[side]];
    return {&rows_[place.message * row_size()], &adjoints_[place.adjoint * row_size()],
            (side == 0 ? node.left : node.right).data()};
  }

  void clear_adjoints_below(int v) {
    const auto [left, right] = tree_.children(v);
    std::fill_n(&adjoints_[places_[left].adjoint * row_size()],
                (row_count(left) + row_count(right)) * row_size(), 0);
  }

  void set_model(const SubstitutionModel& model) {
    transitions_.set_model(model);
    transitions_.load_prior();
    for (int plane = 0; plane < planes(); ++plane) {
      for (std::size_t at = 0; at < kMatrix; ++at) {
        const std::size_t entry = at % kPlane;
        const double prior = transitions_.matrix(plane)[entry / 4 * kPlane + entry];
        prior_[plane * kPlane + entry] = static_cast<float>(prior);
        generator_[plane * kMatrix + at] =
            static_cast<float>(prior * transitions_.generator(plane)[at]);
      }
    }
  }

  static HWY_INLINE SingleVector load(const float* values, int i) {
    return hn::Load(Singles(), values + i * kSingleLanes);
  }
  static HWY_INLINE void store(SingleVector vector, float* values, int i) {
    hn::Store(vector, Singles(), values + i * kSingleLanes);
  }
  static HWY_INLINE SingleVector state(const float* plane, int j) {
    return hn::LoadDup128(Singles(), plane + 4 * j);
  }
  static HWY_INLINE void add_column(const float* matrix, int j, SingleVector factor,
                                    SingleVector (&sums)[kVectors]) {
    for (int i = 0; i < kVectors; ++i) {
      const SingleVector entries = load(matrix + j * kPlane, i);
      sums[i] = j == 0 ? hn::Mul(entries, factor) : hn::MulAdd(entries, factor, sums[i]);
    }
  }
  // The derivative of a product in each factor is the other factor.
  static HWY_INLINE void share(SingleVector pulled, const Child& a, std::size_t x, const Child& b,
                               std::size_t y, int i) {
    const auto to_a = hn::MulAdd(pulled, load(b.rows + y, i), load(a.adjoint + x, i));
    const auto to_b = hn::MulAdd(pulled, load(a.rows + x, i), load(b.adjoint + y, i));
    store(to_a, a.adjoint + x, i);
    store(to_b, b.adjoint + y, i);
  }

  void join(int v, double length) {
    float* matrices = &matrices_[v * planes() * kMatrix];
    transitions_.template load<false>(length);
    std::transform(transitions_.matrix(0), transitions_.matrix(0) + planes() * kMatrix, matrices,
                   [](double chance) { return static_cast<float>(chance); });
    join_rows(matrices, child(v, 0), child(v, 1), row_count(v),
              &rows_[places_[v].message * row_size()], &scales_[places_[v].message]);
  }

  HWY_NOINLINE void join_rows(const float* HWY_RESTRICT matrices, Child a, Child b,
                              std::size_t count, float* HWY_RESTRICT out,
                              float* HWY_RESTRICT scales) const {
    const std::size_t size = row_size();
    for (std::size_t k = 0; k < count; ++k, out += size) {
      const float* x = a.rows + a.index[k] * size;
      const float* y = b.rows + b.index[k] * size;
      SingleVector tops = hn::Zero(Singles());
      SingleVector sums[kVectors];
      for (std::size_t at = 0; at < size; at += kPlane) {
        for (int j = 0; j < kStates; ++j) {
          const auto product = hn::Mul(state(x + at, j), state(y + at, j));
          tops = at == 0 && j == 0 ? product : hn::Max(tops, product);
          add_column(matrices + at * kStates, j, product, sums);
        }
        for (int i = 0; i < kVectors && !kOnePlane; ++i) store(sums[i], out + at, i);
      }
      const SingleVector scale = scale_for(tops);
      scales[k] = hn::GetLane(scale);
      for (int i = 0; i < planes() * kVectors; ++i)
        store(hn::Mul(kOnePlane ? sums[i] : load(out, i), scale), out, i);
    }
  }

  // By row: the product of all the scales at and below it. Only a floor needs that.
  void multiply_scales() {
    all_scales_.resize(scales_.size(), 1);
    for (const int v : tree_.postorder().first(tree_.root())) {
      for (std::size_t k = 0, row = places_[v].message; k < row_count(v); ++k, ++row)
        all_scales_[row] = scales_[row] * (tree_.is_tip(v) ? 1 : scale_below(v, k));
    }
  }
  double scale_below(int v, std::size_t k) const {
    const SiteRepeats::Node& node = patterns_.repeats().node(v);
    return all_scales_[places_[tree_.left(v)].message + node.left[k]] *
           all_scales_[places_[tree_.right(v)].message + node.right[k]];
  }

  // At the root every pattern has a row of its own, after the row for gaps.
  void pull_sites(const SubstitutionModel& model) {
    const int root = tree_.root();
    const bool has_floors = model.parameters().invariant > 0;
    if (has_floors) multiply_scales();
    clear_adjoints_below(root);
    const Child a = child(root, 0);
    const Child b = child(root, 1);
    for (std::size_t k = 1; k < row_count(root); ++k) {
      const std::size_t x = a.index[k] * row_size();
      const std::size_t y = b.index[k] * row_size();
      auto sums = hn::Zero(Singles());
      for (int i = 0; i < planes() * kVectors; ++i) {
        sums = hn::MulAdd(hn::Mul(load(a.rows + x, i), load(b.rows + y, i)), load(prior_.data(), i),
                          sums);
      }
      double sum = hn::GetLane(hn::SumOfLanes(Singles(), sums));
      if (const std::uint32_t shared = patterns_.shared_states()[k - 1]; has_floors && shared != 0)
        sum += model.invariant_chance(shared) * scale_below(root, k);
      if (!(sum > 0x1p-80)) continue;
      const auto pulled = hn::Set(Singles(), static_cast<float>(patterns_.weights()[k - 1] / sum));
      for (int i = 0; i < planes() * kVectors; ++i) share(pulled, a, x, b, y, i);
    }
  }

  // Hands the adjoint of v to its children, and returns the slope in its length.
  double pull(int v) {
    if (!tree_.is_tip(v)) clear_adjoints_below(v);
    const double slope = pull_rows(&matrices_[v * planes() * kMatrix], generator_.data(),
                                   child(v, 0), child(v, 1), row_count(v), places_[v]);
    return std::isfinite(slope) ? slope : 0;
  }

  HWY_NOINLINE double pull_rows(const float* HWY_RESTRICT matrices,
                                const float* HWY_RESTRICT generator, Child a, Child b,
                                std::size_t count, Place place) const {
    const std::size_t size = row_size();
    const float* message = &rows_[place.message * size];
    const float* adjoint = &adjoints_[place.adjoint * size];
    const float* scales = &scales_[place.message];
    auto slope = hn::Zero(Singles());
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t x = a.index[k] * size;
      const std::size_t y = b.index[k] * size;
      const auto scale = hn::Set(Singles(), scales[k]);
      for (std::size_t at = 0; at < size; at += kPlane, message += kPlane, adjoint += kPlane) {
        SingleVector pulled[kVectors];
        SingleVector rises[kVectors];
        for (int j = 0; j < kStates; ++j) {
          add_column(matrices + at * kStates, j, state(adjoint, j), pulled);
          add_column(generator + at * kStates, j, state(adjoint, j), rises);
        }
        for (int i = 0; i < kVectors; ++i) {
          slope = hn::MulAdd(rises[i], load(message, i), slope);
          share(hn::Mul(pulled[i], scale), a, x + at, b, y + at, i);
        }
      }
    }
    return hn::GetLane(hn::SumOfLanes(Singles(), slope));
  }

  const SitePatterns& patterns_;
  const Tree& tree_;
  int planes_;
  Transitions<kStates, 4> transitions_;
  std::vector<Place> places_;
  AlignedSingles rows_;
  AlignedSingles adjoints_;
  std::vector<float> scales_;
  std::vector<double> all_scales_;
  AlignedSingles matrices_;   // By node.
  AlignedSingles generator_;  // Times the prior.
  AlignedSingles prior_;
};

template <int kStates>
std::unique_ptr<RoughSlopes> make_rough_for_states(const SitePatterns& patterns, int planes) {
  if (planes == 1) return std::make_unique<SimdRoughSlopes<kStates, true> >(patterns, planes);
  return std::make_unique<SimdRoughSlopes<kStates, false> >(patterns, planes);
}

}  // namespace

std::unique_ptr<RoughSlopes> make_rough_for_target(const SitePatterns& patterns, RowShape shape) {
  return shape.states == 4 ? make_rough_for_states<4>(patterns, shape.planes)
                           : make_rough_for_states<20>(patterns, shape.planes);
}

#endif

}  // namespace stemcrown::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemcrown {

HWY_EXPORT(make_rough_for_target);

std::unique_ptr<RoughSlopes> make_rough_slopes(const SitePatterns& patterns, RowShape shape) {
  return shape.width == 1 ? nullptr : HWY_DYNAMIC_DISPATCH(make_rough_for_target)(patterns, shape);
}

}  // namespace stemcrown
#endif
