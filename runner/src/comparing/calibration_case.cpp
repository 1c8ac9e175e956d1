#include "comparing/calibration_case.hpp"

#include <fmt/format.h>

#include <numbers>

#include "comparing/logged_samples.hpp"
#include "dating/calibration_report.hpp"

namespace stemcrown {
namespace {

double log_normal_tail(double z) {
  constexpr double kFar = 30;  // Beyond it erfc underflows, and only the order matters.
  return z > kFar ? -z * z / 2 - 5 : std::log(std::erfc(z / std::numbers::sqrt2) / 2);
}

// Samples cannot tell a chance of 1e-4 from one of 1e-40, so a lognormal stands in for them.
double log_surprise_of(const CalibrationCase& calibration, std::span<const double> ages) {
  std::vector<double> logs(ages.size());
  std::ranges::transform(ages, logs.begin(), [](double age) { return std::log(age); });
  const Summary fit = summarise_pooled(logs);
  const auto z = [&](double age) { return (std::log(age) - fit.mean) / std::max(fit.sd, 1e-6); };
  if (!calibration.written)
    return log_normal_tail(std::max(z(calibration.lower()), -z(calibration.upper())));
  double log_older = -kInfinity;
  double log_younger = -kInfinity;
  for (int step = -40; step <= 40; ++step) {
    const double share = 1 / (1 + std::exp(-step / 2.0));
    const double log_mass = std::log(share * (1 - share) / 2);
    const double score = z(calibration.written->quantile(share));
    log_older = log_add(log_older, log_mass + log_normal_tail(score));
    log_younger = log_add(log_younger, log_mass + log_normal_tail(-score));
  }
  return std::min(log_older, log_younger);
}

void keep_chosen(std::vector<CalibrationCase>& cases, const Settings& section) {
  if (!section.has("calibrations")) {
    if (section.has("alternatives") && !section["alternatives"].items().empty()) cases.clear();
    return;
  }
  const Settings choice = section["calibrations"];
  if (choice.json().is_boolean()) {
    if (!choice.flag()) cases.clear();
    return;
  }
  if (!choice.is_list()) choice.fail("must be true, false or a list of calibrations' names");
  std::vector<std::string> known;
  known.reserve(cases.size());
  for (const CalibrationCase& one : cases) known.push_back(one.name);
  std::set<std::string> chosen;
  for (const Settings& item : choice.items()) {
    if (chosen.insert(item.text()).second && std::ranges::count(known, item.text()) == 0) {
      item.fail(fmt::format(R"(no calibration is named "{}".{})", item.text(),
                            suggestion(item.text(), known)));
    }
  }
  std::erase_if(cases, [&](const CalibrationCase& one) { return !chosen.contains(one.name); });
}

}  // namespace

double CalibrationCase::lower() const {
  return std::ranges::max(parts, {}, &Calibration::lower).lower();
}

double CalibrationCase::upper() const {
  return std::ranges::min(parts, {}, &Calibration::upper).upper();
}

double CalibrationCase::log_density(double age) const {
  double sum = 0;
  for (const Calibration& c : parts) {
    if (age < c.lower() || age > c.upper()) return -kInfinity;
    if (c.density) sum += c.density->log_pdf(age);
  }
  return sum;
}

OthersView CalibrationCase::view(std::span<const double> ages, std::span<const double> roots,
                                 double ess) const {
  const double low = lower();
  const double high = upper();
  double younger = 0;
  double older = 0;
  for (const double age : ages) {
    // Another calibration may fix the node at this one's own age.
    const double below = low == high && age == low ? 0.5 : written ? written->cdf(age) : 0;
    younger += written ? 1 - below : age < low ? 1 : 0;
    older += written ? below : age > high ? 1 : 0;
  }
  const auto count = static_cast<double>(ages.size());
  return {summarise_pooled(ages), summarise_pooled(roots), ess,
          younger / count,        older / count,           log_surprise_of(*this, ages)};
}

std::vector<CalibrationCase> find_calibration_cases(const Config& config, const Json& held,
                                                    const Analysis& analysis) {
  // The analysis has also the bounds that shifts and ties imply, and lacks the repeats on ties.
  Config copy(config, held);
  Problems none;
  const std::vector<Calibration> as_written = analysis.input().read_calibrations(copy, none);
  std::set<std::pair<std::string, std::string>> users;
  for (const Calibration& c : as_written) users.emplace(c.place, c.name);
  std::map<int, std::map<std::string, std::vector<Calibration>>, std::greater<>> by_node;
  for (const Calibration& c : all_calibrations(analysis)) {
    if (!c.structural && users.contains({c.place, c.name})) by_node[c.node][c.name].push_back(c);
  }
  const TreePriorSpec& spec = analysis.tree_prior();
  std::vector<CalibrationCase> cases;
  for (const auto& [v, by_name] : by_node) {
    const bool is_tied =
        spec.constraints && v <= analysis.tree().root() && spec.constraints->is_tied(v);
    for (const auto& [name, parts] : by_name) {
      CalibrationCase& one =
          cases.emplace_back(by_name.size() == 1 ? spec.node_names[v] : name, v, parts);
      const CalibratedTree alone = on_a_tree_of_their_own(parts, analysis.written().time_scale());
      one.written = alone.written_distribution(alone.tree().root());
      for (const Calibration& part : parts) {
        one.edit.left_out.emplace(part.place, part.name);
        if (!is_tied) continue;
        for (const Calibration& c : as_written) {
          if (c.node != v && std::ranges::count(spec.constraints->tie(v), c.node) > 0 &&
              c.describe() == part.describe())
            one.edit.left_out.emplace(c.place, c.name);
        }
      }
    }
  }
  keep_chosen(cases, config.settings()["compare"]);
  return cases;
}

}  // namespace stemcrown
