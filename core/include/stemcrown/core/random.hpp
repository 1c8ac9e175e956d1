#pragma once

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/seed_seq.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <cstdint>
#include <functional>

namespace stemcrown {

/// Boost's generators and distributions give the same numbers with every standard library.
using Rng = boost::random::mt19937_64;

/// Someone else's generator: each call gives a uniform number from 0 to 1.
using UniformSource = std::function<double()>;

/// Stream number `stream` of `seed`. Each chain, or batch of draws, has a stream of its own.
inline Rng make_rng(std::uint64_t seed, std::uint64_t stream = 0) {
  boost::random::seed_seq words{seed & 0xffffffffU, seed >> 32U, stream & 0xffffffffU,
                                stream >> 32U};
  return Rng(words);
}

/// Uniform on the open interval (0, 1), so that logs and quantiles stay finite.
inline double draw_uniform(Rng& rng) {
  return (static_cast<double>(static_cast<std::int64_t>(rng() >> 12U)) + 0.5) * 0x1p-52;
}

inline double draw_normal(Rng& rng) { return boost::random::normal_distribution<>()(rng); }

/// Exponential with mean 1: minus the log of a uniform, without the log.
inline double draw_exponential(Rng& rng) {
  return boost::random::exponential_distribution<>()(rng);
}

/// Uniform on 0, ..., count - 1.
inline int draw_index(Rng& rng, int count) {
  return boost::random::uniform_int_distribution<>(0, count - 1)(rng);
}

}  // namespace stemcrown
