#include "stemcrown/mcmc/cluster.hpp"

#include <algorithm>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/parallel.hpp"

namespace stemcrown {
namespace {

// What a process reports: this letter, and then its results or messages, each after its length.
enum Report : char { kResults = 'R', kBadInput = 'I', kFailure = 'F' };

std::string pack_report(Report kind, const std::vector<std::string>& items) {
  std::string bytes(1, kind);
  for (const std::string& item : items) bytes += std::to_string(item.size()) + ':' + item;
  return bytes;
}

std::vector<std::string> unpack_report(const std::string& bytes) {
  std::vector<std::string> items;
  for (std::size_t at = 1; at < bytes.size(); at += items.back().size()) {
    const std::size_t colon = bytes.find(':', at);
    items.push_back(bytes.substr(colon + 1, std::stoull(bytes.substr(at, colon - at))));
    at = colon + 1;
  }
  if (bytes[0] == kBadInput) throw InputError(items);
  if (bytes[0] == kFailure) throw std::runtime_error(items[0]);
  return items;
}

}  // namespace

std::vector<std::string> Cluster::map(int count, int threads,
                                      const std::function<std::string(int)>& job) const {
  std::vector<std::string> local((count - rank() + size() - 1) / size());
  const auto run_local = [&] {
    parallel_for(static_cast<int>(local.size()), threads,
                 [&](int i) { local[i] = job(i * size() + rank()); });
  };
  if (size() == 1) {
    run_local();
    return local;
  }
  std::string report;
  try {
    run_local();
    report = pack_report(kResults, local);
  } catch (const InputError& error) {
    report = pack_report(kBadInput, error.problems());
  } catch (const std::exception& error) {
    report = pack_report(kFailure, {error.what()});
  }
  std::vector<std::string> results(count);
  const std::vector<std::string> reports = gather(report);
  for (int from = 0; from < size(); ++from) {
    std::vector<std::string> items = unpack_report(reports[from]);
    for (std::size_t i = 0; i < items.size(); ++i) results[i * size() + from] = std::move(items[i]);
  }
  return results;
}

void Cluster::each(int count, int threads, const std::function<void(int)>& job) const {
  map(count, threads, [&](int i) {
    job(i);
    return std::string();
  });
}

void Cluster::on_first(const std::function<void()>& job) const {
  each(1, 1, [&](int) { job(); });
}

bool Cluster::any(bool local) const {
  return std::ranges::any_of(gather(local ? "1" : ""),
                             [](const auto& said) { return !said.empty(); });
}

}  // namespace stemcrown
