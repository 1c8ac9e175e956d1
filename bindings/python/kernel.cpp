#include "kernel.hpp"

#include <pybind11/functional.h>

#include "numbers.hpp"
#include "stemcrown/core/dating_kernel.hpp"

namespace py = pybind11;

namespace stemcrown {
namespace {

DatingKernel make_kernel(const DatingPrior& prior,
                         const std::vector<std::tuple<int, LogDensity, double>>& listed) {
  std::vector<AgeFactor> factors;
  factors.reserve(listed.size());
  for (const auto& [node, log_density, spread] : listed)
    factors.push_back({node, log_density, spread});
  return DatingKernel(prior, std::move(factors));
}

// Returns the ages, each clock's lengths, rates, mean rate and variance, and the ratio.
py::tuple propose(const DatingKernel& kernel, const py::object& given_ages,
                  const py::list& given_clocks, const UniformSource& uniform, int rounds,
                  double reach, bool unrooted) {
  const NewArray ages(Numbers(given_ages).view());
  std::vector<std::array<NewArray, 2>> arrays;
  std::vector<BranchClock> clocks;
  for (const py::handle given : given_clocks) {
    const Numbers lengths(given.attr("lengths"));
    arrays.push_back({NewArray(lengths.view()), NewArray(lengths.view())});
    std::ranges::fill(arrays.back()[1].values, std::numeric_limits<double>::quiet_NaN());
    clocks.push_back({arrays.back()[0].values, arrays.back()[1].values,
                      given.attr("mean_rate").cast<double>(), given.attr("variance").cast<double>(),
                      given.attr("mean_rate_prior").cast<LogDensity>(),
                      given.attr("variance_prior").cast<LogDensity>(),
                      given.attr("log_density").cast<decltype(BranchClock::log_density)>()});
  }
  const double log_hastings =
      kernel.propose(ages.values, clocks, uniform, {rounds, reach, unrooted});
  py::list moved;
  for (std::size_t i = 0; i < clocks.size(); ++i) {
    moved.append(py::make_tuple(arrays[i][0].object, arrays[i][1].object, clocks[i].mean_rate,
                                clocks[i].variance));
  }
  return py::make_tuple(ages.object, moved, log_hastings);
}

}  // namespace

void bind_kernel(py::module_& module) {
  py::class_<DatingKernel>(module, "Kernel").def(py::init(&make_kernel)).def("propose", &propose);
}

}  // namespace stemcrown
