#include "numbering.hpp"

#include <fmt/format.h>

namespace stemcrown {

Numbering::Numbering(std::vector<int> numbers)
    : in_tree(std::move(numbers)), of_caller(in_tree.size()) {
  for (int node = 0; node < std::ssize(in_tree); ++node) of_caller[in_tree[node]] = node;
}

int Numbering::internal(int node, const char* what) const {
  if (node < 0 || node >= std::ssize(in_tree) || in_tree[node] <= std::ssize(in_tree) / 2)
    throw InputError(fmt::format("{} {}, which is no internal node", what, node));
  return in_tree[node];
}

void Numbering::check_size(std::size_t size, const char* what) const {
  if (size == in_tree.size()) return;
  throw InputError(fmt::format("there are {} {} for {} nodes", size, what, in_tree.size()));
}

}  // namespace stemcrown
