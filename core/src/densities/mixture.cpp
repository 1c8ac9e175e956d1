#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "densities/common.hpp"
#include "stemcrown/core/density.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown::density {
namespace {

using namespace detail;

class Mixture final : public Density {
 public:
  struct Part {
    double weight;
    double log_weight;
    DensityPtr density;
  };

  explicit Mixture(std::vector<Part> parts) : parts_(std::move(parts)) {
    for (const Part& part : parts_) {
      lower_ = std::min(lower_, part.density->lower());
      upper_ = std::max(upper_, part.density->upper());
    }
  }

  double log_pdf(double x) const override {
    return log_mix([&](const Density& part) { return part.log_pdf(x); });
  }
  double log_pdf_above_lower(double excess) const override {
    return log_mix([&](const Density& part) {
      return part.lower() == lower_ ? part.log_pdf_above_lower(excess)
                                    : part.log_pdf(lower_ + excess);
    });
  }
  double cdf(double x) const override {
    if (x >= upper_) return 1;
    double sum = 0;
    for (const Part& part : parts_) sum += part.weight * part.density->cdf(x);
    return std::min(sum, 1.0);
  }
  double lower() const override { return lower_; }
  double upper() const override { return upper_; }
  double edge_power() const override {
    double least = kInfinity;
    for (const Part& part : parts_) {
      if (part.density->lower() == lower_) least = std::min(least, part.density->edge_power());
    }
    return least;
  }
  std::vector<double> landmarks() const override {
    std::vector<double> points;
    for (const Part& part : parts_) {
      for (const double x : part.density->landmarks()) points.push_back(x);
      points.push_back(part.density->lower());
      points.push_back(part.density->upper());
    }
    return sorted_inside(std::move(points), lower_, upper_);
  }
  std::string describe() const override {
    std::string terms;
    for (const Part& part : parts_) {
      terms += fmt::format("{}{:g} {}", terms.empty() ? "" : " + ", part.weight,
                           part.density->describe());
    }
    return fmt::format("mixture({})", terms);
  }

 private:
  template <typename LogPdf>
  double log_mix(const LogPdf& log_pdf_of) const {
    double sum = -kInfinity;
    for (const Part& part : parts_) {
      const double term = part.log_weight + log_pdf_of(*part.density);
      const double small = std::min(sum, term);
      sum = std::max(sum, term);
      if (small > sum - 40) sum += std::log1p(std::exp(small - sum));
    }
    return sum;
  }

  std::vector<Part> parts_;
  double lower_ = kInfinity;
  double upper_ = -kInfinity;
};

}  // namespace

DensityPtr mixture(std::vector<double> weights, std::vector<DensityPtr> components) {
  if (components.empty() || weights.size() != components.size()) {
    throw InputError(fmt::format(
        "mixture density: there are {} weights and {} components, but there must be at least one "
        "component, and one weight for each",
        weights.size(), components.size()));
  }
  const Arguments check{"mixture"};
  for (std::size_t i = 0; i < weights.size(); ++i) {
    check.positive(fmt::format("weights[{}]", i), weights[i]);
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  check.finite("the sum of the weights", total);

  std::vector<Mixture::Part> parts;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    parts.push_back({weights[i] / total, log_ratio(weights[i], total), std::move(components[i])});
  }
  return std::make_shared<Mixture>(std::move(parts));
}

}  // namespace stemcrown::density
