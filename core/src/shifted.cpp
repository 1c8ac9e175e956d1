#include "stemcrown/core/shifted.hpp"

#include <fmt/format.h>

#include <numeric>

#include "stemcrown/core/error.hpp"

namespace stemcrown {

std::vector<Calibration> shift_bounds(const Tree& tree, const std::vector<Shift>& shifts) {
  std::vector<Calibration> bounds;
  for (const Shift& shift : shifts) {
    const std::string name = shift.name.empty() ? "a shift" : shift.name;
    if (shift.node < 0 || shift.node >= tree.root() || !(shift.age > 0 && shift.age < kInfinity)) {
      throw InputError(fmt::format("{}: a shift needs a positive age and a clade below the root",
                                   shift.place.empty() ? name : shift.place));
    }
    const Calibration common{.place = shift.place, .structural = true};
    bounds.push_back(common);
    bounds.back().node = tree.parent(shift.node);
    bounds.back().min = shift.age;
    bounds.back().name = "the stem of " + name;
    if (tree.is_tip(shift.node)) continue;
    bounds.push_back(common);
    bounds.back().node = shift.node;
    bounds.back().max = shift.age;
    bounds.back().name = "the crown of " + name;
  }
  return bounds;
}

ShiftLayout::ShiftLayout(const CalibratedTree& calibrated, std::vector<Shift> shifts)
    : shifts_(std::move(shifts)),
      regime_of_(calibrated.tree().node_count()),
      regime_before_(shifts_.size()),
      bare_(calibrated.tree(), shift_bounds(calibrated.tree(), shifts_), calibrated.oldest_age()) {
  const Tree& tree = calibrated.tree();
  std::vector<int> order(shifts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int i) { return std::pair(shifts_[i].node, shifts_[i].age); });
  auto next = order.begin();
  for (int v = tree.root() - 1; v >= 0; --v) {
    regime_of_[v] = regime_of_[tree.parent(v)];
    for (; next != order.end() && shifts_[*next].node == v; ++next) {
      regime_before_[*next] = std::exchange(regime_of_[v], *next + 1);
    }
  }
}

std::shared_ptr<const Diversification> ShiftedDiversification::make(
    std::shared_ptr<const ShiftLayout> layout, Processes processes) {
  if (processes.size() != layout->shifts().size() + 1) {
    throw InputError("give one process for the background and one for each shift");
  }
  ShiftedDiversification model(std::move(layout), std::move(processes));
  model.uncalibrated_ = std::make_shared<const ExactPrior>(
      model.layout_->bare(), std::make_shared<const ShiftedDiversification>(model));
  return std::make_shared<const ShiftedDiversification>(std::move(model));
}

double ShiftedDiversification::oldest() const {
  double age = layout_->bare().oldest_age();
  for (const auto& process : processes_) age = std::min(age, process->oldest());
  return age;
}

double ShiftedDiversification::log_shift_factor() const {
  double sum = 0;
  for (int i = 0; i < std::ssize(layout_->shifts()); ++i) {
    const double age = layout_->shifts()[i].age;
    sum += processes_[i + 1]->log_single_descendant(age) -
           processes_[layout_->regime_before(i)]->log_single_descendant(age);
  }
  return sum;
}

}  // namespace stemcrown
