#include "parameter_block.hpp"

namespace stemcrown::moves {
namespace {

// If the mean of the parts is fixed, the others are taken relative to the first.
int first_free_part(const Parameter& parameter) { return parameter.spec().is_free() ? 0 : 1; }

// What is left of a part's range above it, if that has an end: the part then has its log odds.
double room_above(const Parameter& parameter, double value) {
  const ParameterSpec& spec = parameter.spec();
  return spec.is_free() && spec.upper < kInfinity ? spec.upper - value : 1;
}

double part_at(const Parameter& parameter, double log) {
  const ParameterSpec& spec = parameter.spec();
  return spec.is_free() && spec.upper < kInfinity ? spec.upper / (1 + std::exp(-log))
                                                  : std::exp(log);
}

}  // namespace

ParameterBlock::ParameterBlock(std::vector<const Parameter*> parameters)
    : parameters_(std::move(parameters)) {
  for (const Parameter* parameter : parameters_)
    dimension_ += parameter->size() - first_free_part(*parameter);
}

std::vector<double> ParameterBlock::get(const State& state) const {
  std::vector<double> logs;
  for (const Parameter* parameter : parameters_) {
    const int first = first_free_part(*parameter);
    for (int i = first; i < parameter->size(); ++i) {
      const double part = parameter->get(state, i);
      logs.push_back(
          std::log(part / (first == 0 ? room_above(*parameter, part) : parameter->get(state))));
    }
  }
  return logs;
}

void ParameterBlock::set(State& state, const double* logs) const {
  for (const Parameter* parameter : parameters_) {
    const int first = first_free_part(*parameter);
    for (int i = 0; i < parameter->size(); ++i)
      state.set(parameter->part(i), i < first ? 1 : part_at(*parameter, *logs++));
    if (first > 0)
      parameter->scale(state, std::log(parameter->spec().value / parameter->mean(state)));
  }
}

// For logs, and for log ratios at a fixed sum, it is the product of all the parts. Log odds add the
// room above.
double ParameterBlock::log_jacobian(const State& state) const {
  double sum = 0;
  for (const Parameter* parameter : parameters_) {
    for (int i = 0; i < parameter->size(); ++i) {
      const double part = parameter->get(state, i);
      sum += std::log(part * room_above(*parameter, part));
    }
  }
  return sum;
}

}  // namespace stemcrown::moves
