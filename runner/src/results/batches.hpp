#pragma once

#include "results/watch.hpp"

namespace stemcrown {

/// Runs jobs from `first` to before `end` on the request's processes and threads, in batches of
/// about half a second, and gives their results to `take` in order. False if the watch
/// stopped it: `take` has then had every result before the first job that did not finish.
bool run_in_batches(const Request& request, Listener& listener, Watch& watch,
                    const std::string& what, std::int64_t first, std::int64_t end,
                    const std::function<std::string(std::int64_t)>& job,
                    const std::function<void(const std::vector<std::string>&)>& take);

}  // namespace stemcrown
