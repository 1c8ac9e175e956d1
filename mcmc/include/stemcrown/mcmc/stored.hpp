#pragma once

// Arrays in checkpoints. They are raw little-endian doubles, which read back exactly.

#include <bit>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "stemcrown/core/error.hpp"
#include "stemcrown/mcmc/cluster.hpp"
#include "stemcrown/mcmc/settings.hpp"

namespace stemcrown {

static_assert(std::endian::native == std::endian::little);

inline Json store_numbers(std::span<const double> numbers) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(numbers.data());
  return Json::binary({bytes, bytes + numbers.size_bytes()});
}

inline std::vector<double> load_numbers(const Json& stored) {
  return from_bytes(stored.get_binary());
}

inline void expect_same_model(bool holds) {
  if (holds) return;
  throw InputError(
      "the checkpoint is of a model with other variables; resume with the release and the "
      "plugins that made it, or start anew in another folder");
}

/// Replaces `numbers` by as many stored ones.
inline void load_numbers(const Json& stored, std::vector<double>& numbers) {
  expect_same_model(stored.get_binary().size() == numbers.size() * sizeof(double));
  numbers = load_numbers(stored);
}

inline std::string to_cbor(const Json& value) {
  std::string bytes;
  Json::to_cbor(value, bytes);
  return bytes;
}

}  // namespace stemcrown
