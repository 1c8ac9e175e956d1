#pragma once

#include <functional>

namespace stemcrown {

/// Those that this process may run on.
int usable_cores();

/// Calls job(0) .. job(count - 1) on at most `threads` threads, and waits for them all. If jobs
/// throw, the exception of the first of them is rethrown.
void parallel_for(int count, int threads, const std::function<void(int)>& job);

}  // namespace stemcrown
