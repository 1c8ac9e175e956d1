#include "kernel/terms.hpp"

namespace stemcrown {

DatingKernel::Terms::Terms(Tree topology, Numbering numbers,
                           std::shared_ptr<const Diversification> given)
    : tree(std::move(topology)),
      numbering(std::move(numbers)),
      process(std::move(given)),
      oldest(process ? process->oldest() : 0),
      factors(tree.node_count()),
      precisions(tree.node_count()) {
  if (!process) throw InputError("a kernel needs a process, such as BirthDeath");
}

void DatingKernel::Terms::add(int v, LogDensity log_density, double spread) {
  if (!log_density || !(spread >= 0))
    throw InputError("a factor needs a function, and a spread that is not negative");
  precisions[v] += 1 / square(spread);
  if (factors[v]) {
    factors[v] = [first = std::move(factors[v]), second = std::move(log_density)](double age) {
      return first(age) + second(age);
    };
  } else {
    factors[v] = std::move(log_density);
  }
}

double DatingKernel::Terms::log_density(int v, double age) const {
  if (!(age > 0 && age <= oldest && age < kInfinity)) return -kInfinity;
  const double sum = process->at_node(v).log_density(age) + (factors[v] ? factors[v](age) : 0);
  return sum < kInfinity ? sum : -kInfinity;
}

}  // namespace stemcrown
