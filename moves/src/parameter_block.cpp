#include "parameter_block.hpp"

namespace stemcrown::moves {
namespace {

// If the mean of the parts is fixed, the others are taken relative to one. That should be well
// known, and among the exchangeabilities of DNA the second is a transition's.
int reference_part(const Parameter& parameter) { return parameter.spec().is_free() ? -1 : 1; }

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

ParameterBlock::ParameterBlock(std::vector<const Parameter*> parameters, Ratios ratios)
    : parameters_(std::move(parameters)), ratios_(ratios) {
  for (const Parameter* parameter : parameters_)
    dimension_ += parameter->size() - (reference_part(*parameter) < 0 ? 0 : 1);
}

std::vector<double> ParameterBlock::get(const State& state) const {
  std::vector<double> logs;
  logs.reserve(dimension_ + 1);
  for (const Parameter* parameter : parameters_) {
    const int reference = reference_part(*parameter);
    for (int i = 0; i < parameter->size(); ++i) {
      if (i == reference) continue;
      const double part = parameter->get(state, i);
      const double ratio =
          part / (reference < 0 ? room_above(*parameter, part) : parameter->get(state, reference));
      logs.push_back(reference >= 0 && ratios_ == Ratios::kRoots ? std::cbrt(ratio)
                                                                 : std::log(ratio));
    }
  }
  return logs;
}

void ParameterBlock::set(State& state, const double* logs) const {
  for (const Parameter* parameter : parameters_) {
    const int reference = reference_part(*parameter);
    const auto part = [&](double x) {
      return reference >= 0 && ratios_ == Ratios::kRoots ? x * x * x : part_at(*parameter, x);
    };
    for (int i = 0; i < parameter->size(); ++i)
      state.set(parameter->part(i), i == reference ? 1 : part(*logs++));
    if (reference >= 0)
      parameter->scale(state, std::log(parameter->spec().value / parameter->mean(state)));
  }
}

// For logs, and for log ratios at a fixed sum, it is the product of all the parts. Log odds add the
// room above. The log of a ratio has the slope 3 / root in its cube root.
double ParameterBlock::log_jacobian(const State& state) const {
  double sum = 0;
  for (const Parameter* parameter : parameters_) {
    const int reference = reference_part(*parameter);
    double own = 0;
    for (int i = 0; i < parameter->size(); ++i) {
      const double part = parameter->get(state, i);
      own += std::log(part * room_above(*parameter, part));
    }
    if (reference >= 0 && ratios_ == Ratios::kRoots)
      own -= (own - parameter->size() * std::log(parameter->get(state, reference))) / 3;
    sum += own;
  }
  return sum;
}

}  // namespace stemcrown::moves
