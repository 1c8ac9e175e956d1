#pragma once

#include <optional>

#include "chain_set.hpp"
#include "stemcrown/mcmc/peak.hpp"

namespace stemcrown {

/// Looks for peaks from many starts, and sets each chain's PeakCrossing to cross between them. If
/// there are several, the chains are spread over them. It finds none if the chains lack that move.
///
/// The chains have just run a window of `window` rounds, in which each forgot its start several
/// times. `goes_on` is asked a few times a second; if it says no, nothing is returned.
std::optional<Peaks> search_peaks(ChainSet& chains, std::int64_t window,
                                  const std::function<bool()>& goes_on);

}  // namespace stemcrown
