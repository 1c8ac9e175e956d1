#include "hessian/fit_objective.hpp"

#include <algorithm>

#include "stemcrown/core/root_branch.hpp"

namespace stemcrown {
namespace {

struct FitRange {
  double lower;
  double start;
  double upper;
};

// Lengths start long, since a step shortens one much further than it can lengthen it.
constexpr FitRange kLengthRange{1e-10, 0.05, 50};
constexpr FitRange kExchangeRange{1e-5, 1, 1e5};
constexpr FitRange kShapeRange{0.01, 1, 1000};
constexpr FitRange kInvariantRange{1e-6, 0.2, 0.999};

using Slot = SubstitutionSpec::Slot;
using Field = SubstitutionSpec::Field;

const FitRange& range_of(const Slot& slot) {
  return slot.field == Field::kGammaShape  ? kShapeRange
         : slot.field == Field::kInvariant ? kInvariantRange
                                           : kExchangeRange;
}

double coordinate_of(const Slot& slot, double value) {
  return std::log(slot.field == Field::kInvariant ? value / (1 - value) : value);
}

double value_at(const Slot& slot, double coordinate) {
  return slot.field == Field::kInvariant ? 1 / (1 + std::exp(-coordinate)) : std::exp(coordinate);
}

// For forward differences in the log of a parameter. The maximum shifts by half of it.
constexpr double kParameterStep = 1e-5;

// The part of a range that the parameter's prior allows.
FitRange within_prior(const FitRange& range, const ParameterSpec& spec) {
  if (!spec.is_free()) return range;
  const double margin = std::exp(3 * FitObjective::kNudge);
  const double median = spec.quantile(0.5);
  const double lower = std::min(median, std::max(range.lower, spec.prior->lower() * margin));
  const double upper = std::max(median, std::min(range.upper, spec.prior->upper() / margin));
  return {lower, std::clamp(range.start, lower, upper), upper};
}

// From the change over a step, and the slope at its start.
double curvature_of(double change, double slope, double step) {
  return 2 * (slope * step - change) / square(step);
}

}  // namespace

FitObjective::FitObjective(const SitePatterns& patterns, const BlockTree& tree,
                           const SubstitutionSpec& spec, Priors priors)
    : patterns_(patterns),
      tree_(tree),
      priors_(priors),
      branches_(tree.branch_count()),
      fixed_(spec.starting_values(patterns)) {
  find_free_slots(spec);
  std::vector<FitRange> ranges(branches_, kLengthRange);
  for (const SubstitutionSpec::Slot& slot : free_) {
    const FitRange& range = range_of(slot);
    ranges.push_back(priors == Priors::kAdded ? within_prior(range, slot.spec) : range);
  }
  for (Eigen::VectorXd* ends : {&lower_, &start_, &upper_}) ends->resize(std::ssize(ranges));
  for (int i = 0; i < size(); ++i) {
    const auto scaled = [&](double x) {
      return i < branches_ ? x : coordinate_of(free_[i - branches_], x);
    };
    lower_[i] = scaled(ranges[i].lower);
    start_[i] = scaled(ranges[i].start);
    upper_[i] = scaled(ranges[i].upper);
  }
  if (!patterns.pieces().empty()) return;
  whole_ = std::make_unique<SequenceLikelihood>(
      std::shared_ptr<const SitePatterns>(std::shared_ptr<void>(), &patterns), fixed_);
}

// The data know only the ratios of shares, and those of the exchangeabilities. Unless priors set
// their scale, the last one does.
void FitObjective::find_free_slots(const SubstitutionSpec& spec) {
  std::size_t covered = 0;
  for (const Slot& slot : spec.slots()) {
    if (!slot.is_estimated()) continue;
    bool sets_scale = slot.is_share() && slot.part + 1 == std::ssize(slot.part_names);
    if (slot.field == Field::kExchangeabilities) {
      covered += slot.places.size();
      sets_scale = covered == fixed_.exchangeabilities.size() &&
                   (priors_ == Priors::kIgnored || slot.is_share());
    }
    if (slot.is_share()) shares_.push_back(slot);
    if (sets_scale) {
      slot.set(fixed_, 1);
    } else {
      free_.push_back(slot);
    }
  }
}

// A model has no less meaning without invariant sites, with equal rates, with fewer free rates or
// without some state.
bool FitObjective::is_degenerate(const Eigen::VectorXd& point) const {
  for (int i = branches_; i < size(); ++i) {
    const bool is_low = point[i] < lower_[i] + 1;
    const bool is_high = point[i] > upper_[i] - 1;
    const Field field = free_[i - branches_].field;
    if ((field == Field::kExchangeabilities && (is_low || is_high)) ||
        (field == Field::kGammaShape && is_low) ||
        ((field == Field::kInvariant || field == Field::kF84Kappa) && is_high))
      return true;
  }
  return false;
}

SubstitutionParameters FitObjective::parameters(const Eigen::VectorXd& point) const {
  SubstitutionParameters values = fixed_;
  for (int i = branches_; i < size(); ++i)
    free_[i - branches_].set(values, value_at(free_[i - branches_], point[i]));
  return values;
}

Eigen::VectorXd FitObjective::point_at(std::span<const double> lengths,
                                       const SubstitutionParameters& parameters) const {
  Eigen::VectorXd point(size());
  std::ranges::copy(lengths, point.begin());
  for (int i = branches_; i < size(); ++i)
    point[i] = coordinate_of(free_[i - branches_], free_[i - branches_].get(parameters));
  return point.cwiseMax(lower_).cwiseMin(upper_);
}

// A density of the coordinates. The Jacobian of a log is x, that of log odds x (1 - x), and that of
// the log ratios of shares their product.
double FitObjective::log_prior(const Eigen::VectorXd& point) const {
  if (priors_ == Priors::kIgnored) return 0;
  const SubstitutionParameters values = parameters(point);
  double sum = 0;
  for (const Slot& slot : free_) {
    if (slot.is_share()) continue;
    const double x = slot.get(values);
    sum +=
        slot.spec.prior->log_pdf(x) + std::log(slot.field == Field::kInvariant ? x * (1 - x) : x);
  }
  for (std::span<const Slot> rest = shares_; !rest.empty();) {
    const std::span<const Slot> parts = rest.first(rest[0].part_names.size());
    double total = 0;
    for (const Slot& part : parts) total += part.get(values);
    for (const Slot& part : parts) sum += std::log(part.get(values) / total);
    rest = rest.subspan(parts.size());
  }
  return sum;
}

void FitObjective::add_prior(const Eigen::VectorXd& point, Derivatives& sums) const {
  const double here = log_prior(point);
  sums.value += here;
  for (int i = branches_; i < size(); ++i) {
    const Eigen::VectorXd step = kNudge * Eigen::VectorXd::Unit(size(), i);
    const double above = log_prior(point + step);
    const double below = log_prior(point - step);
    // A prior that is narrower than the step holds its parameter by the bounds alone.
    if (!std::isfinite(above + below)) continue;
    sums.gradient[i] += (above - below) / (2 * kNudge);
    if (sums.curvatures.size() > 0)
      sums.curvatures[i] += (2 * here - above - below) / square(kNudge);
  }
}

std::vector<double> FitObjective::joined_lengths(const Eigen::VectorXd& point) const {
  std::vector<double> lengths(patterns_.tree().node_count());
  for (int i = 0; i < branches_; ++i) lengths[tree_.nodes[i + 1]] = point[i];
  join_root_branches(patterns_.tree(), lengths);
  return lengths;
}

// Only one piece is held at a time, so that the memory hardly grows with the alignment.
template <typename Visit>
void FitObjective::each_piece(const Eigen::VectorXd& point, const Visit& visit) {
  const SubstitutionParameters values = parameters(point);
  if (whole_) {
    whole_->set_parameters(values);
    visit(*whole_);
  }
  for (const auto& patterns : patterns_.pieces()) {
    SequenceLikelihood piece(patterns, values);
    visit(piece);
  }
}

double FitObjective::value(const Eigen::VectorXd& point) {
  const std::vector<double> lengths = joined_lengths(point);
  double total = log_prior(point);
  each_piece(point, [&](SequenceLikelihood& piece) { total += piece.evaluate(lengths); });
  return total;
}

void FitObjective::add_length_curvatures(SequenceLikelihood& piece, const Eigen::VectorXd& point,
                                         const Eigen::VectorXd& gradient,
                                         Eigen::VectorXd& sums) const {
  const double one_change = 1 / patterns_.site_count();
  std::vector<int> branch_of(patterns_.tree().node_count(), -1);
  for (int i = 0; i < branches_; ++i) branch_of[tree_.nodes[i + 1]] = i;
  const std::vector<int> order = patterns_.tree().preorder();
  for (const int v : std::span(order).subspan(1)) {
    piece.focus(v);
    const int i = branch_of[v];
    if (i < 0) continue;
    const double step = (point[i] + one_change) / 20;
    sums[i] += curvature_of(piece.try_branch(point[i] + step), gradient[i], step);
  }
  piece.finish_sweep();
}

FitObjective::Derivatives FitObjective::derivatives(const Eigen::VectorXd& point, Order order) {
  constexpr double kCurvatureStep = 0.05;
  const Tree& tree = patterns_.tree();
  const std::vector<double> lengths = joined_lengths(point);
  std::vector<double> slopes(lengths.size());
  Derivatives sums{0, Eigen::VectorXd::Zero(size())};
  if (order == Order::kCurvatures) sums.curvatures.setZero(size());
  each_piece(point, [&](SequenceLikelihood& piece) {
    Eigen::VectorXd gradient(size());
    piece.differentiate(lengths, slopes);
    const double here = piece.evaluate(lengths);
    slopes[tree.right(tree.root())] = slopes[tree.left(tree.root())];
    for (int i = 0; i < branches_; ++i) gradient[i] = slopes[tree_.nodes[i + 1]];
    if (order == Order::kCurvatures) add_length_curvatures(piece, point, gradient, sums.curvatures);
    for (int i = branches_; i < size(); ++i) {
      const auto change = [&](double step) {
        piece.set_parameters(parameters(point + step * Eigen::VectorXd::Unit(size(), i)));
        return piece.evaluate(lengths) - here;
      };
      gradient[i] = change(kParameterStep) / kParameterStep;
      if (order == Order::kCurvatures)
        sums.curvatures[i] += curvature_of(change(kCurvatureStep), gradient[i], kCurvatureStep);
    }
    sums.value += here;
    sums.gradient += gradient;
  });
  if (priors_ == Priors::kAdded) add_prior(point, sums);
  sums.curvatures = sums.curvatures.cwiseAbs();
  return sums;
}

}  // namespace stemcrown
