#pragma once

#include <memory>

namespace stemcrown {

/// A tile holds the partial likelihoods of this many sites, by category, then state, then site.
inline constexpr int kTileSites = 16;

/// The SIMD loops over tiles, for derivatives. Unlike in Kernel, the sites fill the lanes, since
/// each needs a result of its own. Products of tiles are taken entry by entry.
class TileLoops {
 public:
  struct Source {
    const double* values;
    bool shared = false;  ///< Whether one category's values stand for all.
  };

  virtual ~TileLoops() = default;

  /// out = M (a b), with one matrix for each category, row by row. `out` may be a.
  virtual void join(const double* matrices, Source a, Source b, double* out) const = 0;
  /// out = a b.
  virtual void multiply(const double* a, const double* b, double* out) const = 0;
  /// out = a, with each site multiplied by its factor. `out` may be a.
  virtual void scale(const double* a, const double* factors, double* out) const = 0;
  /// The sum of a b at each site.
  virtual void dot(const double* a, const double* b, double* sums) const = 0;
};

/// For the best instruction set of this processor.
std::unique_ptr<TileLoops> make_tile_loops(int states, int categories);

}  // namespace stemcrown
