#pragma once

#include "inputs/tree_input.hpp"
#include "stemcrown/core/shifted.hpp"
#include "stemcrown/priors/rate_model.hpp"

namespace stemcrown {

/// The places of the tree prior's `shifts`. Faulty ones are left out and go to `problems`.
std::vector<Shift> read_shifts(const Settings& tree_prior, const TreeInput& input, Context& context,
                               Problems& problems);

/// The `process` of a shift. Its type and its sampling are by default those of the background,
/// which has been built.
RateModel read_shifted_process(const Settings& shift, const Settings& background, Context& context);

/// The background's model together with those of its `shifts`.
RateModel with_shifts(RateModel background, const Settings& tree_prior,
                      const CalibratedTree& calibrated, const std::vector<Shift>& shifts,
                      Context& context);

}  // namespace stemcrown
