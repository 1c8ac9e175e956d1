#pragma once

#include "inputs/node_table.hpp"
#include "stemcrown/traits/model.hpp"

namespace stemcrown {

/// The most traits in one model.
inline constexpr std::size_t kMaxTraits = 200;

/// The measurements that the keys of trait_table_options() name.
class TraitTable {
 public:
  /// `other_uses` are columns that are not to be traits by default.
  TraitTable(Settings& settings, const TreeInput& tree, Context& context,
             std::vector<std::string> other_uses = {});

  const std::vector<std::string>& names() const { return names_; }
  /// The rows with at least one trait.
  const traits::Data& data() const { return data_; }
  bool has_replicates() const { return std::ranges::adjacent_find(data_.tips) != data_.tips.end(); }
  /// Whether a trait was measured more than once in some tip, and always with the same result.
  bool repeats_exactly(int trait) const;
  const std::vector<std::string>& tips_without_data() const { return bare_; }
  const std::vector<std::string>& unmatched() const { return table_.unmatched(); }

  /// Adjacent predictors that are tested together.
  struct Term {
    std::string name;
    int first;
    int count;
  };
  struct Regression {
    traits::Data data;
    std::vector<std::string> predictors{};
    std::vector<Term> terms{};
    /// As values: the mean predictors of each tip that has them, with or without traits.
    traits::Data at_tips{};
  };
  /// With a model's `predictors` and `groups`. Rows that lack one of them are left out.
  Regression regression(const Settings& model, Context& context) const;

 private:
  void match_tips(const Settings& settings, const TreeInput& tree, Context& context);

  NodeTable table_;
  std::vector<std::string> names_;
  std::vector<NodeTable::Entry> rows_;
  traits::Data data_;
  std::vector<std::string> bare_;
};

}  // namespace stemcrown
