#pragma once

#include "hamiltonian/tree_guide.hpp"

namespace stemcrown::moves {

/// Form C jumps wherever a node passes a calibrated one, and a path would meet those jumps
/// unwarned. These are the forces of a smooth stand-in, in which each node is blurred over about
/// the length of a step.
///
/// It is the *intensities* of the intervals (see FormC) that are averaged over the blur, and not
/// their logs. So the stand-in gives each region about its true weight, however narrow an interval
/// or high a jump. The intensities take their likeliest values, at which their slopes are 0.
class FormCForces {
 public:
  FormCForces(const DatingModel& dating, const TreeGuide& guide)
      : tree_(dating.tree()), form_c_(*dating.form_c), guide_(guide), ranges_(tree_.node_count()) {}

  /// Adds the derivative in each log age, and returns that in the log pace.
  double add(std::span<const double> log_ages, std::span<const Diversification::Slopes> slopes,
             std::span<double> forces);
  /// At the ages last given: the true log density less that of the stand-in, up to a constant.
  double roughness() const;

 private:
  // The interval below a calibrated node, or below the root.
  struct Interval {
    int top;
    double log_age;
    double width = 0;        // In G.
    double whole_count = 0;  // Of the nodes whose blur lies in it alone.
    double count = 0;
    double true_count = 0;
    double intensity = 0;
  };
  // The first and the last interval that the tree's order allows a node.
  struct Range {
    int first;
    int last;
  };
  // A blurred node's share of an interval, and the blur's density at the interval's top.
  struct Part {
    int interval;
    double share;
    double density;
  };
  struct Blur {
    int node;
    std::size_t first_part;
    std::size_t end;
    double density_at_bottom;  // Of its first interval.
    double share = 0;          // Of all its parts.
    double weight = 0;         // The sum of their shares times their intensities.
  };

  void cut(std::span<const double> log_ages, std::span<const Diversification::Slopes> slopes);
  void blur(int v, double log_age);
  void settle();
  std::span<const Part> parts_of(const Blur& blur) const {
    return std::span(parts_).subspan(blur.first_part, blur.end - blur.first_part);
  }

  const Tree& tree_;
  const FormC& form_c_;
  const TreeGuide& guide_;
  std::vector<Interval> intervals_;
  std::vector<Range> ranges_;  // By node.
  std::vector<Part> parts_;
  std::vector<Blur> blurs_;
};

}  // namespace stemcrown::moves
