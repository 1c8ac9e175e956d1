#include "inputs/table_units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/time_unit.hpp"
#include "stemcrown/io/scanner.hpp"

namespace stemcrown {
namespace {

/// How a column's numbers change with the unit of time.
enum class Dimension { kText, kNone, kAge, kLogAge, kRate, kUnknown };

Dimension dimension_of(const std::string& key) {
  const auto among = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::count(keys, key) > 0;
  };
  if (among({"", "name", "taxa", "node", "density", "unit"})) return Dimension::kText;
  if (among({"min", "max", "age", "mean", "sd", "offset", "location", "scale"}))
    return Dimension::kAge;
  if (among({"below", "above", "p", "c", "sdlog", "shape", "alpha", "beta", "df"}))
    return Dimension::kNone;
  return key == "meanlog" ? Dimension::kLogAge
         : key == "rate"  ? Dimension::kRate
                          : Dimension::kUnknown;
}

/// A single letter is too easily something else, as in "Smith (2020a)".
bool is_time_unit(std::string_view text) {
  return std::ranges::count_if(text, reading::is_letter) > 1 && years_in(text);
}

/// The unit that a text starts with; empty if there is none.
std::string_view leading_unit(std::string_view text) {
  for (std::size_t end = text.size(); end > 0; --end) {
    if (end < text.size() && reading::is_letter(text[end])) continue;
    const std::string_view unit = reading::trim(text.substr(0, end));
    if (!is_time_unit(unit)) continue;
    // Ma is also the name of an author.
    std::string_view rest = text.substr(std::min(text.find_first_not_of(", ", end), text.size()));
    const std::string_view next = reading::take_word(rest);
    const bool is_author = unit == "Ma" && (next == "et" || next == "and" || next == "&" ||
                                            reading::starts_with_number(next));
    return is_author ? "" : unit;
  }
  return {};
}

/// The unit of a title such as "Ages in ka" or "Fossils (Ma)", in the lines above the header.
std::string unit_in_title(std::string_view text, int header_line) {
  std::size_t end = 0;
  for (int line = 1; line < header_line; ++line) end = text.find('\n', end) + 1;
  const std::string title = " " + std::string(text.substr(0, end));
  const std::string lower = boost::to_lower_copy(title);
  for (const std::string_view lead :
       {" in ", "(", "[", "unit:", "units:", "unit of ", "units of "}) {
    for (std::size_t at = lower.find(lead); at != lower.npos; at = lower.find(lead, at + 1)) {
      constexpr std::size_t kLongestUnit = 40;
      const std::string_view rest = std::string_view(title).substr(at + lead.size(), kLongestUnit);
      const std::string_view unit = leading_unit(rest.substr(0, rest.find('\n')));
      if (!unit.empty()) return std::string(unit);
    }
  }
  return {};
}

/// Takes the unit off the end of a cell such as "2.5 ka".
std::string take_cell_unit(std::string& cell) {
  if (Table::is_number(cell)) return {};
  for (std::size_t i = 1; i < std::min<std::size_t>(cell.size(), 40); ++i) {
    if (!reading::is_letter(cell[i]) || !years_in(cell.substr(i))) continue;
    const std::string number(reading::trim(std::string_view(cell).substr(0, i)));
    if (Table::is_number(number)) return std::exchange(cell, number).substr(i);
  }
  return {};
}

}  // namespace

Heading::Heading(const std::string& text) {
  std::size_t end = text.find_first_of("([");
  for (std::size_t i = 1; i < text.size() && i < end && text.size() < 100; ++i) {
    if (std::string_view(" _.,/-").find(text[i]) != std::string_view::npos &&
        is_time_unit(text.substr(i + 1)))
      end = i;
  }
  plain = boost::to_lower_copy(text.substr(0, end));
  if (end != std::string::npos && plain.ends_with(" in")) plain.resize(plain.size() - 3);
  std::erase_if(plain, [](unsigned char c) { return std::isalnum(c) == 0; });
  if (end == std::string::npos) return;
  std::string rest = text.substr(end + 1);
  std::erase_if(rest, [](char c) { return c == ')' || c == ']'; });
  qualifier = reading::trim(rest);
  if (boost::istarts_with(qualifier, "in ")) qualifier.erase(0, 3);
}

TableUnits::TableUnits(const Table& table, const std::string& text,
                       const std::vector<std::string>& keys, std::string time_unit)
    : table_(table),
      header_(table.rows()[table.recognised()]),
      keys_(keys),
      time_unit_(std::move(time_unit)),
      title_unit_(unit_in_title(text, header_.line)) {
  Problems problems;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::string& unit = heading_units_.emplace_back(Heading(header_.cell(i)).qualifier);
    for (const std::string_view lead : {"1/", "/", "per ", "log ", "ln "}) {
      const Dimension wanted = lead.starts_with('l') ? Dimension::kLogAge : Dimension::kRate;
      if (dimension_of(keys[i]) == wanted && boost::istarts_with(unit, lead))
        unit.erase(0, lead.size());
    }
    problems.attempt([&] { check_heading(i); });
  }
  problems.raise();
}

void TableUnits::check_heading(std::size_t column) const {
  const std::string& unit = heading_units_[column];
  const Dimension dimension = dimension_of(keys_[column]);
  const std::string start =
      fmt::format("{}: the heading \"{}\"", table_.place(header_), header_.cell(column));
  if (dimension == Dimension::kText) {
    if (keys_[column] == "taxa" && boost::icontains(unit, "stem"))
      throw InputError(start + " speaks of a stem; write stem in a column \"node\" instead");
  } else if (!unit.empty() && (dimension == Dimension::kNone ||
                               !(years_in(unit) || boost::iequals(unit, time_unit_)))) {
    throw InputError(
        fmt::format("{} says \"{}\", which {}; remove it", start, unit,
                    dimension == Dimension::kNone
                        ? "cannot apply to a plain number"
                        : "is neither the config's time_unit nor a unit such as Ma, ka or years"));
  }
}

double TableUnits::factor(const std::string& unit, const std::string& place) {
  if (first_unit_.empty()) first_unit_ = unit;
  const std::string& wanted = time_unit_.empty() ? first_unit_ : time_unit_;
  const std::optional<double> from = years_in(unit);
  const std::optional<double> to = years_in(wanted);
  if (boost::iequals(unit, wanted) || (from && from == to)) return 1;
  if (time_unit_.empty()) {
    throw InputError(
        fmt::format("{}: the table has ages in both {} and {}; say which the results "
                    "are to have, as in \"time_unit\": \"Ma\"",
                    place, wanted, unit));
  }
  if (!from || !to) {
    throw InputError(
        fmt::format("{}: cannot convert \"{}\" to the time_unit \"{}\"; use units such "
                    "as Ma, ka, years or 100 Myr",
                    place, unit, wanted));
  }
  if (std::ranges::count(converted_, unit) == 0) converted_.push_back(unit);
  return *from / *to;
}

std::vector<std::optional<double>> TableUnits::numbers(const Table::Row& row) {
  const std::string& row_unit = row.cell(std::ranges::find(keys_, "unit") - keys_.begin());
  Table::Row bare = row;
  std::vector<std::optional<double>> values(std::min(row.cells.size(), keys_.size()));
  std::string unitless;
  bool converts = false;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Dimension dimension = dimension_of(keys_[i]);
    if (dimension == Dimension::kText) continue;
    std::string unit = dimension == Dimension::kAge ? take_cell_unit(bare.cells[i]) : "";
    const std::optional<double> value = values[i] = table_.number(bare, i, header_.cell(i));
    if (!value || dimension == Dimension::kNone) continue;
    if (unit.empty() && !Table::is_missing(row_unit)) unit = row_unit;
    if (unit.empty()) unit = heading_units_[i].empty() ? title_unit_ : heading_units_[i];
    if (unit.empty() || dimension == Dimension::kUnknown) unitless = header_.cell(i);
    const double times =
        unit.empty()
            ? 1
            : factor(unit, fmt::format("{}, column {}", table_.place(row), header_.cell(i)));
    if (times == 1) continue;
    converts = true;
    const double converted = dimension == Dimension::kLogAge ? *value + std::log(times)
                             : dimension == Dimension::kRate ? *value / times
                                                             : *value * times;
    // So that 2500 ka is exactly the 2.5 Ma of another row.
    values[i] = reading::to_number(fmt::format("{:.15g}", converted)).value_or(converted);
  }
  if (converts && !unitless.empty()) {
    throw InputError(fmt::format(
        "{}: some ages of this row are not in {}, and the unit of the column \"{}\" is not known; "
        "name it in the heading, or give the whole row in {}",
        table_.place(row), time_unit_, unitless, time_unit_));
  }
  return values;
}

std::string TableUnits::note(const std::string& source) const {
  if (converted_.empty()) return {};
  return fmt::format("{}: converted ages from {} to {}", source, short_list(converted_),
                     time_unit_);
}

}  // namespace stemcrown
