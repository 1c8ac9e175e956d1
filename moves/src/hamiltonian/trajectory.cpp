#include "hamiltonian/trajectory.hpp"

#include <Eigen/Core>

namespace stemcrown::moves {

Trajectory::Trajectory(DatingField& field)
    : field_(field),
      scores_(field.size()),
      forces_(field.size()),
      excess_(field.has_excess() ? field.size() : 0),
      momenta_(field.size()),
      speeds_(field.size()) {}

void Trajectory::kick(std::span<const double> forces, double time) {
  for (std::size_t i = 0; i < momenta_.size(); ++i) momenta_[i] += time * speeds_[i] * forces[i];
}

// Returns the rise in kinetic energy.
double Trajectory::give_impulse(double time) {
  const double before = kinetic_energy();
  kick(excess_, time);
  return kinetic_energy() - before;
}

double Trajectory::kinetic_energy() const {
  return Eigen::VectorXd::Map(momenta_.data(), std::ssize(momenta_)).squaredNorm() / 2;
}

// Reverses the part of the momentum that lies in the span of the bounds' normals.
bool Trajectory::mirror() {
  constexpr std::size_t kMostStrays = 16;
  if (field_.strays().size() > kMostStrays) return false;
  const int size = field_.nodes().size();
  auto momenta = Eigen::VectorXd::Map(momenta_.data(), size);
  std::vector<Eigen::VectorXd> normals;
  for (const int v : field_.strays()) {
    Eigen::VectorXd normal(size);
    field_.find_normal(v, {normal.data(), static_cast<std::size_t>(size)});
    normal = normal.cwiseProduct(Eigen::VectorXd::Map(speeds_.data(), size));
    for (const Eigen::VectorXd& earlier : normals) normal -= normal.dot(earlier) * earlier;
    normal.normalize();
    momenta -= 2 * momenta.dot(normal) * normal;
    normals.push_back(std::move(normal));
  }
  return true;
}

void Trajectory::drift(double time) {
  for (std::size_t i = 0; i < scores_.size(); ++i) scores_[i] += time * speeds_[i] * momenta_[i];
}

// It starts and ends just before any mirroring, and adds the work that the excess did.
bool Trajectory::run_leg(const Plan& plan, double& impulses) {
  for (int i = 0; i < plan.steps; ++i) {
    const bool is_halfway = 2 * i == plan.steps && field_.has_excess();
    if (is_halfway) {
      field_.find_excess(forces_, excess_);
      impulses += give_impulse(plan.step * i);
    }
    if (!mirror()) return false;
    if (is_halfway) impulses += give_impulse(plan.step * i);
    kick(forces_, plan.step / 2);
    drift(plan.step);
    if (!field_.place(scores_, forces_)) return false;
    kick(forces_, plan.step / 2);
  }
  return true;
}

double Trajectory::slide_root(State& state, double jump) {
  std::ranges::fill(scores_, 0);
  const double before = field_.start(state, scores_, forces_).whole;
  if (!std::isfinite(before) || !field_.strays().empty()) return -kInfinity;
  const double log_jacobian = field_.nodes().slide_root(jump, scores_);
  if (!std::isfinite(log_jacobian) || !field_.place(scores_, forces_) || !field_.strays().empty())
    return -kInfinity;
  const double log_ratio = field_.finish(scores_).whole - before + log_jacobian;
  return std::isfinite(log_ratio) ? log_ratio : -kInfinity;
}

// The logistic curve stands in for the normal one. The first landings may be next to the start.
int Trajectory::landings_at(const Plan& plan, double level) {
  constexpr int kFewest = 3;
  const auto [mean, variance] = plan.roughness;
  const double share = 1 / (1 + std::exp(1.7 * (level - mean) / std::sqrt(variance + 0.01)));
  return std::max(std::min(kFewest, plan.landings),
                  static_cast<int>(std::lround(share * plan.landings)));
}

Trajectory::Outcome Trajectory::run(State& state, Rng& rng, std::span<const double> masses,
                                    const Plan& plan) {
  for (std::size_t i = 0; i < momenta_.size(); ++i) {
    momenta_[i] = draw_normal(rng);
    speeds_[i] = masses[i] > 0 ? 1 / std::sqrt(masses[i]) : 0;
    scores_[i] = forces_[i] = 0;
  }
  std::ranges::fill(excess_, 0);
  roughnesses_.clear();
  const double first_energy = kinetic_energy();
  const DatingField::Density start = field_.start(state, scores_, forces_);
  first_scores_ = scores_;
  first_forces_ = forces_;
  if (!std::isfinite(start.whole) || !field_.strays().empty()) return {};
  const bool is_rough = field_.is_rough();
  const double level = is_rough ? start.roughness - draw_exponential(rng) : -kInfinity;
  const double most_legs = 4 + (is_rough ? 2.5 : 4) * plan.landings / plan.landing_share;
  double impulses = 0;
  double legs = 0;
  double inside = 0;
  for (int left = is_rough ? landings_at(plan, level) : plan.landings; left > 0; ++legs) {
    if (legs >= most_legs) {
      return {.legs_per_landing = legs / std::max(1.0, inside),
              .level_too_high = inside >= plan.landings};
    }
    if (!run_leg(plan, impulses)) return {};
    if (!field_.strays().empty()) continue;
    ++inside;
    if (roughnesses_.emplace_back(field_.roughness()) > level) --left;
  }
  const DatingField::Density end = field_.finish(scores_);
  const double log_ratio = (end.whole - end.roughness) - (start.whole - start.roughness) -
                           (kinetic_energy() - first_energy);
  if (!std::isfinite(log_ratio)) return {};
  return {log_ratio, end.excess - start.excess - impulses, legs / inside};
}

}  // namespace stemcrown::moves
