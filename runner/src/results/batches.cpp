#include "results/batches.hpp"

#include <chrono>

namespace stemcrown {

bool run_in_batches(const Request& request, Listener& listener, Watch& watch,
                    const std::string& what, std::int64_t first, std::int64_t end,
                    const std::function<std::string(std::int64_t)>& job,
                    const std::function<void(const std::vector<std::string>&)>& take) {
  using namespace std::chrono_literals;
  constexpr std::int64_t kLargestBatch = 1 << 16;
  const Cluster& cluster = *request.cluster;
  // Machines may differ in their cores, but must agree on the batches.
  const auto threads_of_first = [&](int) { return std::to_string(request.threads); };
  std::int64_t size = 2 * cluster.size() * std::stoll(cluster.map(1, 1, threads_of_first)[0]);
  std::atomic<std::int64_t> done = first;
  // A finished job's result ends in a mark, so that of a stopped one is empty.
  const auto marked = [&](int i) {
    try {
      if (watch.is_stopped()) return std::string();
      std::string result = job(first + i) + '.';
      ++done;
      return result;
    } catch (const Stopped&) {
      return std::string();
    }
  };
  while (first < end) {
    const auto count = static_cast<int>(std::min(size, end - first));
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::string> results;
    const auto run = [&] { results = cluster.map(count, request.threads, marked); };
    if (cluster.size() == 1) {
      watch.attend(what, done, end, run);
    } else {
      run();  // Processes speak to each other from their first threads.
    }
    results.erase(std::ranges::find(results, ""), results.end());
    for (std::string& result : results) result.pop_back();
    take(results);
    if (std::ssize(results) < count) return false;
    first += count;
    listener.count(what, first, end);
    if (cluster.any(std::chrono::steady_clock::now() - start < 300ms) && size < kLargestBatch)
      size *= 2;
  }
  return true;
}

}  // namespace stemcrown
