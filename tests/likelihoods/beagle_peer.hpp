#pragma once

#include <libhmsbeagle/beagle.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <bit>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "stemcrown/likelihoods/sequence/site_patterns.hpp"
#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

namespace stemcrown::test {

struct BeagleOptions {
  enum class Scaling { kNone, kReused, kFresh };
  bool sse = true;
  bool tip_states = true;  ///< For the tips with no ambiguity other than gaps.
  Scaling scaling = Scaling::kNone;
};

/// The same likelihood by BEAGLE, in double precision on one thread. No frequency is zero.
class BeaglePeer {
 public:
  BeaglePeer(const SitePatterns& patterns, const SubstitutionParameters& parameters,
             BeagleOptions options)
      : tree_(patterns.tree()), options_(options), states_(patterns.state_count()) {
    const int tips = tree_.tip_count();
    std::vector<std::vector<int>> compact(tips);
    for (int tip = 0; tip < tips && options.tip_states; ++tip) compact[tip] = states(patterns, tip);
    const int compacts = tips - std::ranges::count(compact, std::vector<int>());
    const long required = BEAGLE_FLAG_PROCESSOR_CPU | BEAGLE_FLAG_PRECISION_DOUBLE |
                          (options.sse ? BEAGLE_FLAG_VECTOR_SSE : BEAGLE_FLAG_VECTOR_NONE);
    BeagleInstanceDetails details;
    instance_ =
        beagleCreateInstance(tips, tree_.node_count() - compacts, compacts, states_,
                             patterns.pattern_count(), 1, tree_.root(), parameters.gamma_categories,
                             tips, nullptr, 0, BEAGLE_FLAG_SCALING_MANUAL, required, &details);
    if (instance_ < 0) throw std::runtime_error("BEAGLE has no such back end");
    name_ = details.implName;
    for (int tip = 0; tip < tips; ++tip) {
      if (compact[tip].empty()) {
        beagleSetTipPartials(instance_, tip, partials(patterns, tip).data());
      } else {
        beagleSetTipStates(instance_, tip, compact[tip].data());
      }
    }
    beagleSetPatternWeights(instance_, patterns.weights().data());
    set_model(parameters);
    for (int v = 0; v < tree_.root(); ++v) branches_.push_back(v);
    const bool scaled = options.scaling != BeagleOptions::Scaling::kNone;
    for (int v = tips; v <= tree_.root(); ++v) {
      const auto [left, right] = tree_.children(v);
      operations_.push_back(
          {v, scaled ? v - tips : BEAGLE_OP_NONE, BEAGLE_OP_NONE, left, left, right, right});
    }
  }
  BeaglePeer(const BeaglePeer&) = delete;
  BeaglePeer& operator=(const BeaglePeer&) = delete;
  ~BeaglePeer() { beagleFinalizeInstance(instance_); }

  const std::string& name() const { return name_; }

  double evaluate(std::span<const double> lengths) {
    lengths_.assign(lengths.begin(), lengths.end());
    for (const int child : tree_.children(tree_.root())) lengths_[child] /= 2;
    beagleUpdateTransitionMatrices(instance_, 0, branches_.data(), nullptr, nullptr,
                                   lengths_.data(), tree_.root());
    const bool scaled = options_.scaling != BeagleOptions::Scaling::kNone;
    const int total_scale = scaled ? tree_.tip_count() - 1 : BEAGLE_OP_NONE;
    const bool rescale = operations_[0].destinationScaleWrite != BEAGLE_OP_NONE;
    if (rescale) beagleResetScaleFactors(instance_, total_scale);
    beagleUpdatePartials(instance_, operations_.data(), tree_.tip_count() - 1,
                         rescale ? total_scale : BEAGLE_OP_NONE);
    if (rescale && options_.scaling == BeagleOptions::Scaling::kReused) {
      for (BeagleOperation& operation : operations_) {
        std::swap(operation.destinationScaleWrite, operation.destinationScaleRead);
      }
    }
    const int root = tree_.root();
    const int first = 0;
    double result = 0;
    beagleCalculateRootLogLikelihoods(instance_, &root, &first, &first, &total_scale, 1, &result);
    return result;
  }

 private:
  // Empty if some letter allows several states but not all.
  std::vector<int> states(const SitePatterns& patterns, int tip) const {
    std::vector<int> result;
    for (const int code : patterns.codes(tip)) {
      const std::uint32_t allowed = patterns.state_sets()[code];
      if (code != 0 && !std::has_single_bit(allowed)) return {};
      result.push_back(code == 0 ? states_ : std::countr_zero(allowed));
    }
    return result;
  }

  std::vector<double> partials(const SitePatterns& patterns, int tip) const {
    std::vector<double> result;
    for (const int code : patterns.codes(tip)) {
      for (int i = 0; i < states_; ++i) result.push_back(patterns.state_sets()[code] >> i & 1U);
    }
    return result;
  }

  void set_model(const SubstitutionParameters& parameters) const {
    using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    std::vector<double> frequencies = parameters.frequencies;
    Eigen::Map<Eigen::VectorXd> pi(frequencies.data(), states_);
    pi /= pi.sum();
    Matrix symmetric = Matrix::Zero(states_, states_);
    double mean_rate = 0;
    for (int i = 0, k = 0; i < states_; ++i) {
      for (int j = i + 1; j < states_; ++j) {
        const double exchangeability = parameters.exchangeabilities[k++];
        symmetric(i, j) = symmetric(j, i) = exchangeability * std::sqrt(pi[i] * pi[j]);
        symmetric(i, i) -= exchangeability * pi[j];
        symmetric(j, j) -= exchangeability * pi[i];
        mean_rate += 2 * exchangeability * pi[i] * pi[j];
      }
    }
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric / mean_rate);
    const Matrix vectors = pi.cwiseSqrt().cwiseInverse().asDiagonal() * solver.eigenvectors();
    const Matrix inverse = solver.eigenvectors().transpose() * pi.cwiseSqrt().asDiagonal();
    beagleSetEigenDecomposition(instance_, 0, vectors.data(), inverse.data(),
                                solver.eigenvalues().data());
    beagleSetStateFrequencies(instance_, 0, frequencies.data());
    const int categories = parameters.gamma_categories;
    beagleSetCategoryRates(instance_, gamma_rates(parameters.gamma_shape, categories).data());
    beagleSetCategoryWeights(instance_, 0, std::vector(categories, 1.0 / categories).data());
  }

  const Tree& tree_;
  BeagleOptions options_;
  int states_;
  int instance_;
  std::string name_;
  std::vector<int> branches_;
  std::vector<double> lengths_;
  std::vector<BeagleOperation> operations_;
};

}  // namespace stemcrown::test
