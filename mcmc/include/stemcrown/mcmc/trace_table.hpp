#pragma once

#include <span>
#include <string>
#include <vector>

#include "stemcrown/mcmc/diagnostics.hpp"
#include "stemcrown/mcmc/model.hpp"

namespace stemcrown {

/// The samples of every column in every chain.
class TraceTable {
 public:
  TraceTable() = default;
  TraceTable(const std::vector<Column>& columns, int chains);

  int column_count() const { return static_cast<int>(names_.size()); }
  const std::string& name(int column) const { return names_[column]; }
  /// The column of each name, all of which it has.
  std::vector<int> find(std::span<const std::string> names) const;
  bool is_fixed(int column) const { return fixed_[column]; }
  int chain_count() const { return static_cast<int>(values_.size()); }
  /// Per chain.
  std::size_t sample_count() const { return values_.empty() ? 0 : values_[0][0].size(); }

  /// Whole rows, end to end. Different threads may add to different chains.
  void add(int chain, std::span<const double> rows);
  std::vector<double> rows(int chain) const;
  void clear();
  /// Keeps the first sample of each whole pair.
  void halve();
  /// One span per chain.
  std::vector<std::span<const double>> traces(int column) const;

 private:
  std::vector<std::string> names_;
  std::vector<bool> fixed_;
  std::vector<std::vector<std::vector<double>>> values_;  // By chain, column and sample.
};

/// How far the slowest column of a table is from convergence.
struct Verdict {
  int column = 0;  ///< That of the least ESS.
  double ess = 0;
  double rhat = 0;  ///< The greatest of any column.
  /// Among many columns, chance alone lifts a few R-hats. So each has an allowance, by which its
  /// distance from 1 is divided. These are of the column that is then the worst.
  int rhat_column = 0;
  double column_rhat = 1;
  double allowance = 1;
  double median_ess = 0;

  double discounted_rhat() const { return 1 + (column_rhat - 1) / allowance; }
};

/// From diagnose_quickly(). A free column that never changed has an ESS of 0.
Verdict screen(const TraceTable& table, int threads);
/// The same about each chain's own mean, so that chains in different peaks may pass.
Verdict screen_within_chains(const TraceTable& table, int threads);
std::vector<Mixing> diagnose_all(const TraceTable& table, int threads);
/// The ESS here is the lesser of the bulk's and the tails'.
Verdict judge(const TraceTable& table, const std::vector<Mixing>& mixing);

}  // namespace stemcrown
