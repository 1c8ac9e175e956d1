#pragma once

#include <cstdint>
#include <vector>

namespace stemcrown {

/// An endless sequence of points in the unit cube, for integrating smooth periodic functions.
/// The 2^m points that start at any multiple of 2^m are a shifted rank-1 lattice, so a rule can be
/// doubled without losing a point, and each of its halves and quarters is a rule too.
class Lattice {
 public:
  explicit Lattice(std::size_t dimensions);

  /// Every coordinate lies strictly between 0 and 1. Each `copy` has a shift of its own.
  std::vector<double> point(std::uint32_t index, std::uint32_t copy) const;

 private:
  std::vector<std::uint32_t> generator_;
  std::vector<std::uint32_t> shift_;
  std::vector<std::uint32_t> shift_per_copy_;
};

}  // namespace stemcrown
