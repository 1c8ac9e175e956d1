#pragma once

// Numbers that tell whether two runs had the same data. They depend on the contents alone, and not
// on a file's name or format. Those of partitions add up, so the order of the sites and the way in
// which they are split make no difference either. They are stored, and must never change.

#include <cstdint>
#include <span>

#include "inputs/tree_input.hpp"
#include "stemcrown/core/alignment.hpp"
#include "stemcrown/core/branch_hessian.hpp"
#include "stemcrown/likelihoods/length_likelihood.hpp"

namespace stemcrown {

std::uint64_t digest_of(std::string_view text);

/// `rows` has the row of each tip, or -1.
std::uint64_t digest_of(const Alignment& alignment, std::span<const int> rows,
                        const TreeInput& tree);
std::uint64_t digest_of(const BranchHessian& block);
std::uint64_t digest_of(const ObservedLengths& observed, const TreeInput& tree);
/// Of both together, where each matters for the meaning of the other.
std::uint64_t joined_digest(std::uint64_t first, std::uint64_t second);

/// That of a config that has been read in full, with its factors and their files.
std::string data_digest_text(Config& config);

}  // namespace stemcrown
