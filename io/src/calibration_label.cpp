#include "stemcrown/io/calibration_label.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "stemcrown/core/density_forms.hpp"
#include "stemcrown/core/error.hpp"
#include "stemcrown/io/scanner.hpp"

namespace stemcrown {
namespace reading {
namespace {

using Arguments = std::span<const double>;

struct CalibrationForm {
  std::string_view name;
  std::string_view usage;
  std::size_t least;
  std::size_t most;
  DensityPtr (*make)(Arguments);
};

/// L has its tail's mass last, where soft_min has it second.
DensityPtr make_label_minimum(Arguments given) {
  constexpr std::array kPlaces{0, 2, 3, 1};
  const DensityForm& form = density_form("soft_min");
  std::vector<double> values = form.completed(given.first(1));
  for (std::size_t i = 0; i < given.size(); ++i) values[kPlaces[i]] = given[i];
  return form.make(values);
}

DensityPtr make_label_mixture(Arguments a) {
  return density::mixture({a[0], 1 - a[0]}, {density::skew_normal(a[1], a[2], a[3]),
                                             density::skew_normal(a[4], a[5], a[6])});
}

constexpr std::array<CalibrationForm, 7> kCalibrationForms{{
    {"B", "B(min, max, below = 0.025, above = 0.025)", 2, 4,
     [](Arguments a) { return make_density("soft_uniform", a); }},
    {"L", "L(min, p = 0.1, c = 1, below = 0.025)", 1, 4, make_label_minimum},
    {"U", "U(max, above = 0.025)", 1, 2, [](Arguments a) { return make_density("soft_max", a); }},
    {"G", "G(shape, rate)", 2, 2, [](Arguments a) { return make_density("gamma", a); }},
    {"SN", "SN(location, scale, shape)", 3, 3,
     [](Arguments a) { return make_density("skew_normal", a); }},
    {"ST", "ST(location, scale, shape, df)", 4, 4,
     [](Arguments a) { return make_density("skew_t", a); }},
    {"S2N", "S2N(weight, location1, scale1, shape1, location2, scale2, shape2)", 7, 7,
     make_label_mixture},
}};

const CalibrationForm* find_calibration_form(std::string_view name) {
  const auto* form = std::ranges::find(kCalibrationForms, to_upper(name), &CalibrationForm::name);
  return form == kCalibrationForms.end() ? nullptr : form;
}

/// Whether the bracket at label[i] opens the arguments of a density, known or not. Clade names
/// such as "Felidae (37)" and "B (in part)" do not count.
bool opens_arguments(std::string_view label, std::size_t i) {
  const std::string_view before = trim(label.substr(0, i));
  if (before.empty() || !is_letter(before.back())) return false;
  const bool attached = !is_space(label[i - 1]);
  const bool known = find_calibration_form(before) != nullptr;
  const std::string_view inside = label.substr(i + 1, label.find_first_of("(){}[]", i + 1) - i - 1);
  if (!starts_with_number(inside)) return known && attached;
  return known || attached || inside.find(',') != std::string_view::npos;
}

double calibration_number(std::string_view text) {
  if (const auto number = to_number(trim(text))) return *number;
  throw InputError(fmt::format("expected a number such as 0.06, but found {}.", excerpt(text)));
}

void apply_form(const CalibrationForm& form, const std::vector<double>& given,
                LabelCalibration& calibration) {
  if (given.size() < form.least || given.size() > form.most) {
    throw InputError(fmt::format("it has {} number{}. Write {}.", given.size(),
                                 given.size() == 1 ? "" : "s", form.usage));
  }
  calibration.density = form.make(given);
}

void read_bounds(std::string_view text, LabelCalibration& calibration) {
  if (text.find('=') != std::string_view::npos) {
    throw InputError("'=' has no place in a bound. Write '>min', '<max', '>min<max' or G(a, b).");
  }
  const bool min_first = text.front() == '>';
  const std::size_t split = text.find(min_first ? '<' : '>');
  std::vector<double> ages{calibration_number(text.substr(1, split - 1))};
  if (split == std::string_view::npos) {
    apply_form(*find_calibration_form(min_first ? "L" : "U"), ages, calibration);
    return;
  }
  ages.insert(min_first ? ages.end() : ages.begin(), calibration_number(text.substr(split + 1)));
  apply_form(*find_calibration_form("B"), ages, calibration);
}

void read_density_call(std::string_view text, LabelCalibration& calibration) {
  const std::size_t open = text.find_first_of("({");
  const CalibrationForm* form = find_calibration_form(trim(text.substr(0, open)));
  if (form == nullptr || open == std::string_view::npos) {
    throw InputError(
        "write '>min', '<max', '>min<max', '@age', or one of B, L, U, G, SN, ST and S2N with its "
        "numbers in round brackets, and nothing else in the label. If this is the name of a "
        "clade, rename it.");
  }
  if (text.back() != (text[open] == '(' ? ')' : '}')) {
    throw InputError(fmt::format("it must end with its closing bracket. Write {}.", form->usage));
  }
  std::vector<double> given;
  for (std::size_t start = open + 1; start < text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size() - 1);
    given.push_back(calibration_number(text.substr(start, end - start)));
    start = end + 1;
  }
  apply_form(*form, given, calibration);
}

void read_calibration(std::string_view text, LabelCalibration& calibration) {
  if (text.starts_with('>') || text.starts_with('<')) {
    read_bounds(text, calibration);
  } else if (text.starts_with('@') || text.starts_with('=')) {
    const double age = calibration_number(text.substr(1));
    if (age <= 0) throw InputError("an age must be positive.");
    calibration.age = age;
  } else {
    read_density_call(text, calibration);
  }
}

}  // namespace
}  // namespace reading

bool looks_like_calibration(std::string_view label) {
  // No label is longer, and the start of a longer comment decides.
  label = reading::trim(label).substr(0, kMaxNameBytes);
  for (std::size_t i = 0; i < label.size(); ++i) {
    const char c = label[i];
    const std::string_view here = label.substr(i);
    if (c == '>' || c == '<' || c == '@' || c == '=') {
      const bool sign = c == '>' || c == '<' || (i > 0 && c == '@' && label[i - 1] == ' ');
      if (i == 0 || (sign && reading::starts_with_number(here.substr(1)))) return true;
    }
    if (here.starts_with("≥") || here.starts_with("≤")) return true;
    if ((c == '(' || c == '{' || c == '[') && reading::opens_arguments(label, i)) return true;
  }
  return false;
}

LabelCalibration parse_calibration_label(std::string_view label, const std::string& place) {
  LabelCalibration calibration;
  calibration.text = reading::trim(label);
  calibration.place = place;
  try {
    reading::read_calibration(calibration.text, calibration);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: cannot use the calibration {}: {}", place,
                                 reading::excerpt(calibration.text), error.what()));
  }
  return calibration;
}

}  // namespace stemcrown
