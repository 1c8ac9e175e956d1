#include "dating/run_verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "stemcrown/core/numeric.hpp"

namespace stemcrown {
namespace {

const char* remedy_for(SamplerResult::Ending ending) {
  using enum SamplerResult::Ending;
  switch (ending) {
    case kOutOfTime:
      return "mcmc.max_seconds stopped it: go on with --resume";
    case kSamplesDone:
      return "Raise or remove mcmc.samples, and go on with --resume";
    case kOutOfRoom:
      return "No more samples fit in memory: set a larger mcmc.thinning";
    case kStranded:
      return "A longer run would not help: the calibrations conflict with the data, so check them";
    default:
      return "It was interrupted: go on with --resume";
  }
}

std::string peak_place(const SamplerResult& result, int peak, int landmark) {
  return fmt::format("{} is about {:.3g}", result.traces.name(result.peaks.landmarks[landmark]),
                     std::exp(result.peaks.found[peak].centre[landmark]));
}

}  // namespace

std::string verdict_text(const SamplerResult& result, const SamplerOptions& options) {
  const Verdict verdict = judge(result.traces, result.mixing);
  const std::string figures =
      verdict.ess == kInfinity
          ? "nothing is free to move"
          : fmt::format("the least ESS is {:.0f}, of {}, and the greatest R-hat is {:.3f}",
                        verdict.ess, result.traces.name(verdict.column), verdict.rhat);
  if (result.converged) return "converged: " + figures;
  std::string more = result.warmed_up ? "" : "Warm-up did not finish. ";
  if (result.warmed_up && verdict.ess >= options.target_ess &&
      verdict.discounted_rhat() > options.max_rhat) {
    more = fmt::format("It is waiting for the R-hat of {}, which is {:.3f}. ",
                       result.traces.name(verdict.rhat_column), verdict.column_rhat);
  }
  if (!result.peaks_visited) {
    std::vector<std::string> places;
    places.reserve(result.peaks.found.size());
    const int landmark = result.peaks.widest_gap(0, 1);
    for (int k = 0; k < std::ssize(result.peaks.found); ++k)
      places.push_back(peak_place(result, k, landmark));
    more = fmt::format(
        "The chains have crossed too seldom between the posterior's peaks to weigh them ({}). ",
        fmt::join(places, "; "));
  }
  return fmt::format("NOT converged: {}, where {} and {:.4g} are needed. {}{}", figures,
                     options.target_ess, 1 + (options.max_rhat - 1) * verdict.allowance, more,
                     remedy_for(result.ending));
}

void report_peaks(const SamplerResult& result, SummaryFile& file, Listener& listener) {
  constexpr double kLeastShare = 0.01;
  const Peaks& peaks = result.peaks;
  if (peaks.found.size() < 2 || !result.peaks_visited) return;
  std::vector<double> shares = peaks.shares(result.traces);
  std::vector<int> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int k) { return shares[k]; });
  const int major = order[0];
  std::vector<int> shown;
  for (const int k : order) {
    if (shares[k] < kLeastShare) break;
    const auto host = std::ranges::find_if(
        shown, [&](int fuller) { return !peaks.has_valley(result.traces, fuller, k); });
    if (host == shown.end()) {
      shown.push_back(k);
    } else {
      shares[*host] += shares[k];
    }
  }
  if (shown.size() < 2) return;
  std::vector<std::string> texts;
  Record records = Record::array();
  for (const int k : shown) {
    Record centre = Record::object();
    for (std::size_t i = 0; i < peaks.landmarks.size(); ++i)
      centre[result.traces.name(peaks.landmarks[i])] = std::exp(peaks.found[k].centre[i]);
    records.push_back({{"share", shares[k]}, {"centre", centre}});
    texts.push_back(
        fmt::format("{:.0f}% where {}", 100 * shares[k],
                    peak_place(result, k, peaks.widest_gap(major, k == major ? shown[1] : k))));
  }
  file.add("peaks", records);
  listener.warn(fmt::format(
      "the posterior has {} peaks: {}. The calibrations and the data allow more than one set of "
      "dates, so a mean or a single interval describes them poorly",
      shown.size(), fmt::join(texts, "; ")));
}

}  // namespace stemcrown
