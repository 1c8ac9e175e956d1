#pragma once

#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace stemcrown {

/// The processes that run one command together: by default, just this one. All of them make the
/// same calls in the same order, and all get the same answers.
class Cluster {
 public:
  virtual ~Cluster() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  /// Every process's bytes, by rank.
  virtual std::vector<std::string> gather(const std::string& local) const { return {local}; }
  /// Ends all processes, after a failure of which the others may know nothing.
  virtual void abandon(int /*status*/) const {}

  bool is_first() const { return rank() == 0; }
  bool owns(int job) const { return job % size() == rank(); }
  /// Runs each job in the process that owns it, on at most `threads` threads there. If any throws,
  /// so does every process.
  std::vector<std::string> map(int count, int threads,
                               const std::function<std::string(int)>& job) const;
  /// The same for jobs without results.
  void each(int count, int threads, const std::function<void(int)>& job) const;
  /// For what must happen once, such as writing a file.
  void on_first(const std::function<void()>& job) const;
  bool any(bool local) const;
};

/// Numbers as they lie in memory.
inline std::string to_bytes(std::span<const double> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

template <typename Bytes>
std::vector<double> from_bytes(const Bytes& bytes) {
  std::vector<double> numbers(bytes.size() / sizeof(double));
  if (!numbers.empty()) std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(double));
  return numbers;
}

}  // namespace stemcrown
