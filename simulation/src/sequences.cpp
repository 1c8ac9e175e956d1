#include "stemcrown/simulation/sequences.hpp"

#include <boost/random/discrete_distribution.hpp>
#include <cassert>
#include <string>
#include <vector>

#include "stemcrown/core/error.hpp"
#include "stemcrown/likelihoods/sequence/letters.hpp"

namespace stemcrown {
namespace {

using StateDistribution = boost::random::discrete_distribution<int>;

// The state at the bottom of a branch, by category and then by the state at the top.
std::vector<StateDistribution> branch_outcomes(const SubstitutionModel& model, double length) {
  std::vector<StateDistribution> outcomes;
  for (const double rate : model.rates()) {
    const std::vector<double> matrix = model.transition_matrix(rate * length);
    for (auto row = matrix.begin(); row != matrix.end(); row += model.state_count()) {
      outcomes.emplace_back(row, row + model.state_count());
    }
  }
  return outcomes;
}

}  // namespace

Alignment simulate_sequences(const Tree& tree, std::span<const double> lengths,
                             const SubstitutionParameters& parameters, int sites, Rng& rng,
                             const Pulse& pulse) {
  assert(std::ssize(lengths) == tree.node_count() && sites >= 0);
  const SubstitutionModel model(parameters);
  const StateDistribution stationary(model.frequencies().begin(), model.frequencies().end());
  std::vector<std::string> states(tree.node_count());
  std::vector<int> categories(sites);
  for (int& category : categories) {
    category = model.draw_category(rng);
    states[tree.root()].push_back(static_cast<char>(stationary(rng)));
  }
  for (int v = tree.root(); v >= tree.tip_count(); --v) {
    pulse({"nodes of the alignment", tree.root() - v, tree.tip_count() - 1});
    const std::string above = std::move(states[v]);
    for (const int child : tree.children(v)) {
      const std::vector<StateDistribution> outcomes = branch_outcomes(model, lengths[child]);
      states[child] = above;
      for (int k = 0; k < sites; ++k) {
        if (categories[k] == SubstitutionModel::kInvariant) continue;
        const int state = outcomes[categories[k] * model.state_count() + above[k]](rng);
        states[child][k] = static_cast<char>(state);
      }
    }
  }

  const Alphabet alphabet = model.state_count() == 4 ? Alphabet::kDna : Alphabet::kProtein;
  states.resize(tree.tip_count());
  for (std::string& row : states) {
    for (char& state : row) state = state_letters(alphabet)[state];
  }
  return {alphabet, std::vector<std::string>(tree.tip_count()), std::move(states),
          std::vector<double>(sites, 1)};
}

Alignment simulate_characters(const Tree& tree, std::span<const double> lengths, MkProcess process,
                              const SubstitutionParameters& rates, bool only_variable, int count,
                              Rng& rng, const Pulse& pulse) {
  constexpr int kLeastBatch = 100;
  constexpr int kMostBatches = 1000;
  const std::vector<std::string> empty(tree.tip_count());
  Alignment matrix{Alphabet::kStandard, empty, empty, std::vector<double>(count, 1),
                   std::vector<bool>(count, process.is_ordered)};
  for (int batch = 0; std::ssize(matrix.rows[0]) < count; ++batch) {
    if (batch == kMostBatches) {
      throw InputError(
          R"(hardly any simulated character varies; raise the clock's rate, or set "coding": "all")");
    }
    const int size = std::max(count, kLeastBatch);
    const Alignment drawn =
        simulate_sequences(tree, lengths, process.parameters(rates), size, rng, pulse);
    for (int k = 0; k < size && std::ssize(matrix.rows[0]) < count; ++k) {
      const auto is_as_first = [&](const std::string& row) { return row[k] == drawn.rows[0][k]; };
      if (only_variable && std::ranges::all_of(drawn.rows, is_as_first)) continue;
      for (int tip = 0; tip < tree.tip_count(); ++tip)
        matrix.rows[tip] += kStateSymbols[state_letters(drawn.alphabet).find(drawn.rows[tip][k])];
    }
  }
  return matrix;
}

}  // namespace stemcrown
