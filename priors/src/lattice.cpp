#include "stemcrown/priors/lattice.hpp"

#include "stemcrown/core/numeric.hpp"
#include "stemcrown/core/random.hpp"

namespace stemcrown {
namespace {

// The sizes for which the generator is chosen. Larger rules work too, but may be less even.
constexpr std::uint32_t kSmallestLattice = 32;
constexpr std::uint32_t kLargestLattice = 2048;

std::uint32_t reverse_bits(std::uint32_t bits) {
  std::uint32_t reversed = 0;
  for (std::uint32_t place = 1U << 31U; bits != 0; bits >>= 1U, place >>= 1U) {
    if (bits % 2 == 1) reversed |= place;
  }
  return reversed;
}

// A coordinate's factor in the worst error on smooth periodic functions.
double lattice_kernel(std::uint32_t step) {
  const double x = static_cast<double>(step % kLargestLattice) / kLargestLattice;
  return 1 + 4 * (x * x - x + 1.0 / 6);
}

// The sum over the sizes of the log of that error, if `next` joins the coordinates so far.
double lattice_badness(const std::vector<double>& products, std::uint32_t next) {
  double badness = 0;
  double sum = products[0] * lattice_kernel(0);
  for (std::uint32_t size = 2; size <= kLargestLattice; size *= 2) {
    const std::uint32_t stride = kLargestLattice / size;
    for (std::uint32_t k = stride; k < kLargestLattice; k += 2 * stride) {
      sum += products[k] * lattice_kernel(k * next);
    }
    if (size >= kSmallestLattice) badness += std::log(sum / size - 1);
  }
  return badness;
}

}  // namespace

Lattice::Lattice(std::size_t dimensions) {
  // In many dimensions no choice is much better than another.
  constexpr std::size_t kSearchedDimensions = 32;
  constexpr int kCandidates = 512;
  Rng rng = make_rng(0);
  const auto random_bits = [&rng] { return static_cast<std::uint32_t>(rng()); };
  std::vector<double> products(kLargestLattice, 1);
  for (std::size_t i = 0; i < dimensions; ++i) {
    std::uint32_t best = i == 0 ? 1 : random_bits() | 1U;
    double least = kInfinity;
    for (int tried = 0; tried < kCandidates && i > 0 && i < kSearchedDimensions; ++tried) {
      const std::uint32_t candidate = random_bits() | 1U;
      // The margin keeps rounding from choosing between equals.
      if (const double badness = lattice_badness(products, candidate); badness < least - 1e-6) {
        least = badness;
        best = candidate;
      }
    }
    for (std::uint32_t k = 0; k < kLargestLattice; ++k) products[k] *= lattice_kernel(k * best);
    generator_.push_back(best);
    shift_.push_back(random_bits());
    shift_per_copy_.push_back(random_bits());
  }
}

std::vector<double> Lattice::point(std::uint32_t index, std::uint32_t copy) const {
  const std::uint32_t step = reverse_bits(index);
  std::vector<double> coordinates(generator_.size());
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    // Overflow takes the fractional part.
    coordinates[i] = (step * generator_[i] + shift_[i] + copy * shift_per_copy_[i] + 0.5) * 0x1p-32;
  }
  return coordinates;
}

}  // namespace stemcrown
