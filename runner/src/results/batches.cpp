#include "results/batches.hpp"

#include <chrono>

namespace stemcrown {

bool run_in_batches(const Request& request, Listener& listener, const std::string& what,
                    std::int64_t first, std::int64_t end,
                    const std::function<std::string(std::int64_t)>& job,
                    const std::function<void(const std::vector<std::string>&)>& take) {
  using namespace std::chrono_literals;
  constexpr std::int64_t kLargestBatch = 1 << 16;
  const Cluster& cluster = *request.cluster;
  // Machines may differ in their cores, but must agree on the batches.
  const auto threads_of_first = [&](int) { return std::to_string(request.threads); };
  std::int64_t size = 2 * cluster.size() * std::stoll(cluster.map(1, 1, threads_of_first)[0]);
  while (first < end) {
    if (cluster.any(listener.cancelled())) return false;
    const auto count = static_cast<int>(std::min(size, end - first));
    const auto start = std::chrono::steady_clock::now();
    take(cluster.map(count, request.threads, [&](int i) { return job(first + i); }));
    first += count;
    listener.count(what, first, end);
    if (cluster.any(std::chrono::steady_clock::now() - start < 300ms) && size < kLargestBatch)
      size *= 2;
  }
  return true;
}

}  // namespace stemcrown
