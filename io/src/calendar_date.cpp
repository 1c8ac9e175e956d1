#include "stemcrown/io/calendar_date.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <chrono>
#include <cmath>
#include <vector>

#include "stemcrown/io/scanner.hpp"

namespace stemcrown {
namespace {

double days_of(std::chrono::year year) { return year.is_leap() ? 366 : 365; }

// So many days after the start of a day.
double decimal_year(std::chrono::year_month_day day, double offset) {
  using std::chrono::sys_days;
  const auto passed = sys_days(day) - sys_days(day.year() / 1 / 1);
  return static_cast<int>(day.year()) +
         (static_cast<double>(passed.count()) + offset) / days_of(day.year());
}

}  // namespace

std::optional<DateRange> parse_date(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  constexpr double kFarthest = 1e10;
  if (text.size() > kLongest) return std::nullopt;
  if (const std::optional<double> year = reading::to_number(text))
    return std::abs(*year) < kFarthest ? std::optional(DateRange{*year, *year}) : std::nullopt;
  std::vector<std::string> parts;
  boost::split(parts, text, boost::is_any_of("-/"));
  if (parts.size() < 2 || parts.size() > 3 || parts[0].size() != 4) return std::nullopt;
  while (boost::iequals(parts.back(), "XX")) parts.pop_back();
  std::vector<int> numbers;
  for (const std::string& part : parts) {
    const std::optional<std::size_t> number = reading::to_count(part);
    if (!number || (!numbers.empty() && part.size() > 2)) return std::nullopt;
    numbers.push_back(static_cast<int>(*number));
  }
  if (numbers.size() == 1) return DateRange{1.0 * numbers[0], numbers[0] + 1.0};
  const auto month = std::chrono::year(numbers[0]) / numbers[1];
  const auto first = month / (numbers.size() == 3 ? numbers[2] : 1);
  if (!first.ok()) return std::nullopt;
  if (numbers.size() == 3) return DateRange{decimal_year(first, 0.5), decimal_year(first, 0.5)};
  return DateRange{decimal_year(first, 0), decimal_year(month / std::chrono::last, 1)};
}

std::string format_date(double year) {
  if (!(year >= 1000 && year < 10'000)) return fmt::format("{:.0f}", year);
  year += 1e-9;  // Rounding may have put a midnight just before itself.
  const std::chrono::year whole(static_cast<int>(year));
  const std::chrono::year_month_day day(
      std::chrono::sys_days(whole / 1 / 1) +
      std::chrono::days(static_cast<int>((year - std::floor(year)) * days_of(whole))));
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

}  // namespace stemcrown
