#include "inputs/constraint_input.hpp"

#include "stemcrown/commands/calibration_entry.hpp"

namespace stemcrown {
namespace {

constexpr std::size_t kMaxConstraints = 100'000;
// The work at each node of a tie grows with its size.
constexpr std::size_t kMostInATie = 1000;

std::vector<int> read_nodes(std::vector<Settings> clades, const TreeInput& input,
                            Context& context) {
  Problems problems;
  std::vector<int> nodes;
  for (Settings& clade : clades) {
    problems.attempt([&] {
      clade.validate(clade_options());
      const int v = input.find_node(clade, context);
      if (input.is_stem(v)) {
        clade.fail(
            "is a stem, which cannot be constrained while the topology is inferred, since its "
            "sister "
            "may change; name the clade that it and its sister form");
      }
      if (input.tree().is_tip(v))
        clade.fail("is a tip, and tips are at age 0; name two or more taxa, or the stem");
      if (std::ranges::count(nodes, v) > 0)
        clade.fail("is the same node as another of this constraint; check its taxa");
      nodes.push_back(v);
    });
  }
  problems.raise();
  return nodes;
}

void add_tie(const std::vector<int>& nodes, const std::string& place,
             std::vector<AgeConstraint>& constraints) {
  for (std::size_t i = 1; i < nodes.size(); ++i)
    constraints.push_back({nodes[0], nodes[i], true, place});
}

void read_constraint(Settings& item, const TreeInput& input, Context& context,
                     std::vector<AgeConstraint>& constraints) {
  item.validate(constraint_options());
  if (item.has("same_age") && !item.has("older") && !item.has("younger")) {
    const std::vector<Settings> clades = item["same_age"].items();
    if (clades.size() < 2 || clades.size() > kMostInATie)
      item["same_age"].fail("needs from 2 to 1,000 clades");
    add_tie(read_nodes(clades, input, context), item.place(), constraints);
  } else if (!item.has("same_age") && item.has("older") && item.has("younger")) {
    const std::vector<int> nodes = read_nodes({item["older"], item["younger"]}, input, context);
    constraints.push_back({nodes[0], nodes[1], false, item.place()});
  } else {
    item.fail(R"(give both "older" and "younger", or else "same_age" alone)");
  }
}

}  // namespace

std::vector<Option> constraint_options() {
  using enum Option::Type;
  return {Option{"older", kObject, "A node that is older than the other."}.holding("clade"),
          Option{"younger", kObject, "That other node."}.holding("clade"),
          Option{"same_age", kList, "Nodes that have one age."}.holding("clade")};
}

std::vector<AgeConstraint> read_constraints(Config& config, const TreeInput& input,
                                            Problems& problems) {
  std::vector<AgeConstraint> constraints;
  for (const MarkedTie& tie : input.named().ties) {
    if (tie.nodes.size() > kMostInATie) {
      problems.add(tie.place + " ties more than 1,000 nodes, which is the limit");
    } else {
      add_tie(tie.nodes, tie.place, constraints);
    }
  }
  if (!config.settings().has("constraints")) return constraints;
  const Settings given = config.settings()["constraints"];
  std::vector<Settings> items = given.items();
  if (items.size() > kMaxConstraints) given.fail("has more than 100,000 entries");
  for (Settings& item : items)
    problems.attempt([&] { read_constraint(item, input, config.context(), constraints); });
  return constraints;
}

}  // namespace stemcrown
