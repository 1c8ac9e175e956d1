#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/random/discrete_distribution.hpp>
#include <cassert>
#include <cmath>
#include <numeric>

#include "stemcrown/core/error.hpp"

namespace stemcrown {
namespace {

void check_proportions(std::span<const double> values, const char* name) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  if (!(total > 0) || !std::isfinite(total) || std::ranges::min(values) < 0) {
    throw InputError(fmt::format("the {} must be finite, not negative and not all zero", name));
  }
}

void check_jump_parameters(const SubstitutionParameters& parameters) {
  const std::size_t states = parameters.frequencies.size();
  if (states != 4 && states != 20) {
    throw InputError(fmt::format("give 4 frequencies for DNA or 20 for protein, not {}", states));
  }
  const std::size_t pairs = states * (states - 1) / 2;
  if (parameters.exchangeabilities.size() != pairs) {
    throw InputError(fmt::format("give {} exchangeabilities for {} states, not {}", pairs, states,
                                 parameters.exchangeabilities.size()));
  }
  check_proportions(parameters.frequencies, "frequencies");
  check_proportions(parameters.exchangeabilities, "exchangeabilities");
  if (!(parameters.f84_kappa == 0 ||
        (states == 4 && parameters.f84_kappa > 0 && std::isfinite(parameters.f84_kappa)))) {
    throw InputError("the kappa of F84 is for DNA, and must be finite and not negative");
  }
}

bool have_same_categories(const SubstitutionParameters& a, const SubstitutionParameters& b) {
  return a.gamma_shape == b.gamma_shape && a.gamma_categories == b.gamma_categories &&
         a.invariant == b.invariant && a.free_weights == b.free_weights &&
         a.free_steps == b.free_steps;
}

std::vector<double> with_f84_kappa(std::vector<double> exchangeabilities, double kappa,
                                   std::span<const double> frequencies) {
  if (kappa == 0) return exchangeabilities;
  const double purines = frequencies[0] + frequencies[2];
  const double pyrimidines = frequencies[1] + frequencies[3];
  if (purines > 0) exchangeabilities[1] += kappa / purines;
  if (pyrimidines > 0) exchangeabilities[4] += kappa / pyrimidines;
  return exchangeabilities;
}

void scale_to_unit_sum(std::span<double> values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= total;
}

void scale_rows_to_unit_sum(std::span<double> matrix, int size) {
  for (int i = 0; i < size; ++i) scale_to_unit_sum(matrix.subspan(i * size, size));
}

template <int kSize>
using SquareMatrix = std::array<double, kSize * kSize>;

template <int kSize>
SquareMatrix<kSize> matrix_product(std::span<const double> a, const SquareMatrix<kSize>& b) {
  SquareMatrix<kSize> product{};
  for (int i = 0; i < kSize; ++i) {
    for (int k = 0; k < kSize; ++k) {
      for (int j = 0; j < kSize; ++j) product[i * kSize + j] += a[i * kSize + k] * b[k * kSize + j];
    }
  }
  return product;
}

template <int kStates>
std::vector<double> after_jumps(std::span<const double> jump_matrix, double jumps) {
  int halvings = 0;
  for (; jumps > 0.25; jumps /= 2) ++halvings;
  // Horner's rule for exp(jumps * jump matrix). Scaling the rows supplies exp(-jumps).
  SquareMatrix<kStates> matrix{};
  for (int k = 16; k > 0; --k) {
    matrix = matrix_product<kStates>(jump_matrix, matrix);
    for (double& entry : matrix) entry *= jumps / k;
    for (int i = 0; i < kStates; ++i) matrix[i * kStates + i] += 1;
  }
  scale_rows_to_unit_sum(matrix, kStates);
  for (; halvings > 0; --halvings) {
    matrix = matrix_product<kStates>(matrix, matrix);
    scale_rows_to_unit_sum(matrix, kStates);
  }
  return {matrix.begin(), matrix.end()};
}

}  // namespace

std::vector<double> gamma_rates(double shape, int categories) {
  if (categories < 1) {
    throw InputError(fmt::format("gamma_categories must be at least 1, not {}", categories));
  }
  if (!(shape > 0) || !std::isfinite(shape)) {
    throw InputError(fmt::format("gamma_shape must be positive and finite, not {}", shape));
  }
  // Long double would be several times slower, and the sampler changes the shape every sweep.
  constexpr boost::math::policies::policy<boost::math::policies::promote_double<false>> kPolicy;
  // Beyond this the rates are within 1e-4 of 1, and the incomplete gamma function takes ever
  // longer. Far below, all but the last rate are 0, and that function overflows in the end.
  shape = std::clamp(shape, 1e-100, 1e9);
  std::vector<double> rates(categories);
  double below = 0;
  for (int k = 1; k < categories; ++k) {
    const double cut = boost::math::gamma_p_inv(shape, 1.0 * k / categories, kPolicy);
    const double mean_up_to_cut = boost::math::gamma_p(shape + 1, cut, kPolicy);
    rates[k - 1] = (mean_up_to_cut - below) * categories;
    below = mean_up_to_cut;
  }
  rates.back() = (1 - below) * categories;
  return rates;
}

std::vector<double> rates_of_steps(std::span<const double> steps) {
  std::vector<double> rates(steps.size());
  double rate = 0;
  for (std::size_t k = 0; k < steps.size(); ++k)
    rates[k] = rate += steps[k] / static_cast<double>(steps.size() - k);
  return rates;
}

std::vector<double> steps_of_rates(std::span<const double> rates) {
  std::vector<double> steps(rates.size());
  std::adjacent_difference(rates.begin(), rates.end(), steps.begin());
  for (std::size_t k = 0; k < steps.size(); ++k) steps[k] *= static_cast<double>(steps.size() - k);
  return steps;
}

RateCategories rate_categories(const SubstitutionParameters& parameters) {
  if (!(parameters.invariant >= 0 && parameters.invariant < 1)) {
    throw InputError(
        fmt::format("invariant must be at least 0 and below 1, not {}", parameters.invariant));
  }
  if (parameters.free_weights.size() != parameters.free_steps.size())
    throw InputError("free rates need as many weights as rates");
  RateCategories made{{}, parameters.free_weights};
  double mean = 1;
  if (made.weights.empty()) {
    made.rates = gamma_rates(parameters.gamma_shape, parameters.gamma_categories);
    made.weights.assign(made.rates.size(), 1.0 / parameters.gamma_categories);
  } else {
    check_proportions(made.weights, "weights of the free rates");
    check_proportions(parameters.free_steps, "steps between the free rates");
    scale_to_unit_sum(made.weights);
    made.rates = rates_of_steps(parameters.free_steps);
    mean = std::inner_product(made.rates.begin(), made.rates.end(), made.weights.begin(), 0.0);
    if (!(mean > 0)) throw InputError("some free rate with a weight must be above 0");
  }
  for (double& rate : made.rates) rate /= mean * (1 - parameters.invariant);
  return made;
}

SubstitutionModel::SubstitutionModel(const SubstitutionParameters& parameters)
    : parameters_(parameters), categories_(rate_categories(parameters)) {
  check_jump_parameters(parameters);
  build_jump_chain();
}

void SubstitutionModel::set_parameters(const SubstitutionParameters& parameters) {
  const bool same_jumps = parameters.exchangeabilities == parameters_.exchangeabilities &&
                          parameters.frequencies == parameters_.frequencies &&
                          parameters.f84_kappa == parameters_.f84_kappa;
  if (!same_jumps) check_jump_parameters(parameters);
  if (!have_same_categories(parameters, parameters_)) categories_ = rate_categories(parameters);
  parameters_ = parameters;
  if (!same_jumps) build_jump_chain();
}

double SubstitutionModel::invariant_chance(std::uint32_t states) const {
  double sum = 0;
  for (; states != 0; states &= states - 1) sum += frequencies_[std::countr_zero(states)];
  return parameters_.invariant * sum;
}

int SubstitutionModel::draw_category(Rng& rng) const {
  if (parameters_.invariant > 0 && draw_uniform(rng) < parameters_.invariant) return kInvariant;
  if (parameters_.free_weights.empty()) return draw_index(rng, parameters_.gamma_categories);
  return boost::random::discrete_distribution<int>(categories_.weights)(rng);
}

void SubstitutionModel::build_jump_chain() {
  frequencies_ = parameters_.frequencies;
  scale_to_unit_sum(frequencies_);
  const int states = state_count();
  jump_matrix_.assign(states * states, 0);
  std::vector<double> leaving(states);
  const std::vector<double> exchangeabilities =
      with_f84_kappa(parameters_.exchangeabilities, parameters_.f84_kappa, frequencies_);
  auto exchangeability = exchangeabilities.begin();
  for (int i = 0; i < states; ++i) {
    for (int j = i + 1; j < states; ++j, ++exchangeability) {
      leaving[i] += jump_matrix_[i * states + j] = *exchangeability * frequencies_[j];
      leaving[j] += jump_matrix_[j * states + i] = *exchangeability * frequencies_[i];
    }
  }
  const double mean = std::inner_product(leaving.begin(), leaving.end(), frequencies_.begin(), 0.0);
  // If the states that occur never change, as when there is only one, there are no jumps.
  const double fastest = mean > 0 ? std::ranges::max(leaving) : 1 + std::ranges::max(leaving);
  jump_rate_ = mean > 0 ? fastest / mean : 0;
  for (int i = 0; i < states; ++i) jump_matrix_[i * states + i] = fastest - leaving[i];
  for (double& entry : jump_matrix_) entry /= fastest;
}

std::vector<double> SubstitutionModel::transition_matrix(double length) const {
  assert(length >= 0);
  const double jumps = std::min(length * jump_rate_, kMostJumps);
  return state_count() == 4 ? after_jumps<4>(jump_matrix_, jumps)
                            : after_jumps<20>(jump_matrix_, jumps);
}

}  // namespace stemcrown
