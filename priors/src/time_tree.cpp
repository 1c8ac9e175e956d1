#include "stemcrown/priors/time_tree.hpp"

namespace stemcrown {

TimeTree::TimeTree(Model& model, const CalibratedTree& calibrated,
                   const std::vector<std::string>& names)
    : calibrated_(calibrated),
      ages_(model.state.add_variable(tree().node_count(), 0, "ages")),
      columns_(tree().node_count(), -1) {
  for (int v = tree().tip_count(); v <= tree().root(); ++v) {
    columns_[v] = static_cast<int>(model.columns.size());
    model.columns.push_back({age_column(names.empty() ? std::to_string(v) : names[v]),
                             [this, v](const State& state) { return age(state, v); }, is_fixed(v)});
  }
}

// Each age that is multiplied contributes the factor once.
double TimeTree::scale(State& state, int v, double log_factor) const {
  const double factor = std::exp(log_factor);
  int count = 0;
  for (int w = tree().first_internal(v); w <= v; ++w) {
    if (is_fixed(w)) continue;
    set_age(state, w, age(state, w) * factor);
    ++count;
  }
  return count * log_factor;
}

}  // namespace stemcrown
