// Highway includes this file once for each instruction set.
#if defined(STEMCROWN_TRANSITIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STEMCROWN_TRANSITIONS_INL
#undef STEMCROWN_TRANSITIONS_INL
#else
#define STEMCROWN_TRANSITIONS_INL
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstdint>
#include <vector>

#include "sequence/lanes_inl.hpp"
#include "sequence/partials.hpp"
#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

HWY_BEFORE_NAMESPACE();
namespace stemcrown::HWY_NAMESPACE {

/// One matrix for each category, stored by plane, then column, then row, then category:
/// a column has the layout of a row of Partials.
template <int kStates, int kWidth>
class Transitions {
 public:
  explicit Transitions(int planes)
      : planes_(planes),
        jump_rates_(planes * kWidth),
        prior_(planes * kSize),
        generator_(planes * kSize),
        matrices_(planes * kSize) {}

  const double* matrix(int plane) const { return &matrices_[plane * kSize]; }
  /// The derivative of an upward matrix in the length is this times that matrix.
  const double* generator(int plane) const { return &generator_[plane * kSize]; }

  void set_model(const SubstitutionModel& model) {
    const int categories = static_cast<int>(model.rates().size());
    const int lanes = planes_ * kWidth;
    for (int lane = 0; lane < lanes; ++lane) {
      // Spare lanes repeat the last category and share its weight.
      const int category = std::min(lane, categories - 1);
      const int copies = category == categories - 1 ? lanes - category : 1;
      jump_rates_[lane] = model.rates()[category] * model.jump_rate();
      double* prior = &prior_[lane / kWidth * kSize + lane % kWidth];
      for (int i = 0; i < kStates; ++i) {
        prior[i * (kStates + 1) * kWidth] =
            model.frequencies()[i] * model.weight(category) / copies;
      }
      double* generator = &generator_[lane / kWidth * kSize + lane % kWidth];
      for (int i = 0; i < kStates; ++i) {
        for (int j = 0; j < kStates; ++j) {
          generator[(j * kStates + i) * kWidth] =
              jump_rates_[lane] * (model.jump_matrix()[i * kStates + j] - (i == j ? 1 : 0));
        }
      }
    }
    if (std::ranges::equal(model.jump_matrix(), jump_matrix_) &&
        std::ranges::equal(model.frequencies(), frequencies_))
      return;
    std::ranges::copy(model.jump_matrix(), jump_matrix_.begin());
    std::ranges::copy(model.frequencies(), frequencies_.begin());
    set_series();
  }

  void load_prior() { matrices_ = prior_; }

  template <bool kTransposed>
  void load(double length) {
    assert(length >= 0);
    for (int plane = 0; plane < planes_; ++plane) {
      for (int lane = 0; lane < kWidth; lane += kCategoryLanes<kWidth>) {
        double* out = &matrices_[plane * kSize + lane];
        auto jumps =
            hn::Mul(hn::Load(D(), &jump_rates_[plane * kWidth + lane]), hn::Set(D(), length));
        jumps = hn::Min(jumps, hn::Set(D(), SubstitutionModel::kMostJumps));
        double most = hn::GetLane(hn::MaxOfLanes(D(), jumps));
        int halvings = 0;
        for (; most > kLongest; most /= 2, ++halvings) jumps = hn::Mul(jumps, hn::Set(D(), 0.5));
        sum_series<kTransposed>(jumps, term_count(most), out);
        for (; halvings > 0; --halvings) square<kTransposed>(out);
      }
    }
  }

 private:
  static constexpr int kEntries = kStates * kStates;
  static constexpr int kSize = kEntries * kWidth;
  static constexpr int kPairs = kStates * (kStates + 1) / 2;
  static constexpr int kLongestPower = 1;
  static constexpr double kLongest = 1 << kLongestPower;  // In jumps. A longer branch is halved.
  using D = Categories<kWidth>;
  using V = hn::Vec<D>;

  // For kLongest jumps, half as many, and so on: enough for full precision even in an entry that
  // takes three jumps to reach.
  static constexpr std::array<int, 32> kTermCounts = [] {
    std::array<int, 32> counts{};
    for (double jumps = kLongest; int& count : counts) {
      count = 4;
      for (double next = jumps / 4; next > 0x1p-53;) next *= jumps / ++count;
      jumps /= 2;
    }
    return counts;
  }();
  static constexpr int kMostTerms = kTermCounts[0];

  static constexpr std::array<double, kMostTerms> kInverseFactorials = [] {
    std::array<double, kMostTerms> inverses{1};
    for (int k = 1; k < kMostTerms; ++k) inverses[k] = inverses[k - 1] / k;
    return inverses;
  }();

  static constexpr std::array<std::array<int, 2>, kPairs> kPairStates = [] {
    std::array<std::array<int, 2>, kPairs> pairs{};
    for (int i = 0, at = 0; i < kStates; ++i) {
      for (int j = i; j < kStates; ++j) pairs[at++] = {i, j};
    }
    return pairs;
  }();

  static int term_count(double jumps) {
    const auto power = static_cast<int>(std::bit_cast<std::uint64_t>(jumps) >> 52) - 1022;
    return kTermCounts[std::clamp<int>(kLongestPower - power, 0, kTermCounts.size() - 1)];
  }

  // The model is reversible, so a chance divided by the frequency of its end is the same both ways,
  // and one series serves both. Either state of a pair may have the frequency 0.
  void set_series() {
    std::array<int, kPairs> entries{};
    std::array<double, kPairs> factors{};
    for (int pair = 0; const auto [i, j] : kPairStates) {
      const auto [from, to] = frequencies_[j] > frequencies_[i] ? std::pair(i, j) : std::pair(j, i);
      entries[pair] = from * kStates + to;
      factors[pair++] = i == j ? 1 : frequencies_[to] > 0 ? 1 / frequencies_[to] : 0;
    }
    std::array<double, kEntries> power{};
    for (int i = 0; i < kStates; ++i) power[i * (kStates + 1)] = 1;
    for (int k = 0; k < kMostTerms; ++k) {
      for (int pair = 0; pair < kPairs; ++pair)
        series_[k][pair] = power[entries[pair]] * factors[pair] * kInverseFactorials[k];
      const std::array<double, kEntries> last = power;
      for (int i = 0; i < kStates; ++i) {
        for (int j = 0; j < kStates; j += kLanes) {
          auto sum = hn::Zero(Wide());
          for (int m = 0; m < kStates; ++m) {
            sum = hn::MulAdd(hn::Set(Wide(), last[i * kStates + m]),
                             hn::LoadU(Wide(), &jump_matrix_[m * kStates + j]), sum);
          }
          hn::StoreU(sum, Wide(), &power[i * kStates + j]);
        }
      }
    }
  }

  // By Horner's rule. No term is negative, so small chances keep their precision.
  template <bool kTransposed>
  void sum_series(V jumps, int terms, double* out) const {
    constexpr int kFrom = (kTransposed ? kStates : 1) * kWidth;
    constexpr int kTo = (kTransposed ? 1 : kStates) * kWidth;
    constexpr int kAtOnce = 10;
    static_assert(kPairs % kAtOnce == 0);
    for (int first = 0; first < kPairs; first += kAtOnce) {
      V total = hn::Zero(D());
      V sums[kAtOnce];
      for (V& sum : sums) sum = total;
      for (int k = terms - 1; k >= 0; --k) {
        total = hn::MulAdd(total, jumps, hn::Set(D(), kInverseFactorials[k]));
        for (int e = 0; e < kAtOnce; ++e)
          sums[e] = hn::MulAdd(sums[e], jumps, hn::Set(D(), series_[k][first + e]));
      }
      const V scale = hn::Div(hn::Set(D(), 1), total);
      for (int e = 0; e < kAtOnce; ++e) {
        const auto [i, j] = kPairStates[first + e];
        const V both = hn::Mul(sums[e], scale);
        const auto times = [&](int end) { return hn::Mul(both, hn::Set(D(), frequencies_[end])); };
        hn::Store(times(i), D(), out + j * kFrom + i * kTo);
        hn::Store(i == j ? both : times(j), D(), out + i * kFrom + j * kTo);
      }
    }
  }

  // The chances from each state are scaled to sum to 1, or their rounding would double each time.
  template <bool kTransposed>
  static void square(double* matrix) {
    constexpr int kFrom = (kTransposed ? kStates : 1) * kWidth;
    constexpr int kTo = (kTransposed ? 1 : kStates) * kWidth;
    V old[kStates][kStates];
    for (int i = 0; i < kStates; ++i) {
      for (int j = 0; j < kStates; ++j) old[i][j] = hn::Load(D(), matrix + i * kFrom + j * kTo);
    }
    for (int i = 0; i < kStates; ++i) {
      V row[kStates];
      V total = hn::Zero(D());
      for (int j = 0; j < kStates; ++j) {
        row[j] = hn::Zero(D());
        for (int m = 0; m < kStates; ++m) row[j] = hn::MulAdd(old[i][m], old[m][j], row[j]);
        total = hn::Add(total, row[j]);
      }
      const V scale = hn::Div(hn::Set(D(), 1), total);
      for (int j = 0; j < kStates; ++j) {
        hn::Store(hn::Mul(row[j], scale), D(), matrix + i * kFrom + j * kTo);
      }
    }
  }

  int planes_;
  AlignedDoubles jump_rates_;
  AlignedDoubles prior_;
  AlignedDoubles generator_;
  AlignedDoubles matrices_;
  std::array<double, kEntries> jump_matrix_{};
  std::array<double, kStates> frequencies_{};
  std::array<std::array<double, kPairs>, kMostTerms> series_{};  // By term, and then by pair.
};

}  // namespace stemcrown::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
