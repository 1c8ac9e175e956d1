#include "comparing/logged_samples.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <fstream>

#include "dating/sampled_prior.hpp"
#include "stemcrown/io/output/trace_log.hpp"

namespace stemcrown {
namespace {

// Without the first, which numbers the samples.
std::vector<std::string> log_headings(const std::string& line) {
  std::vector<std::string> headings;
  boost::split(headings, line, [](char c) { return c == '\t' || c == '\n'; });
  headings.erase(headings.begin());
  return headings;
}

}  // namespace

LoggedSamples::LoggedSamples(const Analysis& analysis, const std::filesystem::path& folder)
    : chains(analysis.sampler_options().chains) {
  const TreePriorSpec& spec = analysis.tree_prior();
  for (const int v : calibrated_nodes(analysis)) ages[v];
  ages[analysis.tree().root()];
  rates.resize(spec.rates.free_entries().size());
  // A log changes names that other programs would misread, and how depends on all of them.
  std::vector<std::string> names;
  std::vector<std::pair<std::size_t, std::vector<double>*>> wanted;
  for (int v = analysis.tree().tip_count(); v < std::ssize(spec.node_names); ++v) {
    if (ages.contains(v)) wanted.emplace_back(names.size(), &ages[v]);
    if (analysis.has_column(v)) names.push_back(age_column(spec.node_names[v]));
  }
  for (auto rate = rates.begin(); const int entry : spec.rates.free_entries()) {
    wanted.emplace_back(names.size(), &*rate++);
    names.push_back(spec.rates.entries[entry].spec.name);
  }
  names = log_headings(log_header({}, names));

  for (int chain = 1; chain <= chains; ++chain) {
    const std::filesystem::path path = folder / fmt::format("chain{}.log", chain);
    std::ifstream file(path);
    std::string line;
    while (std::getline(file, line) && line.starts_with('#')) continue;
    const std::vector<std::string> headings = log_headings(line);
    std::vector<std::size_t> places;
    places.reserve(wanted.size());
    for (const auto& column : wanted)
      places.push_back(std::ranges::find(headings, names[column.first]) - headings.begin());
    while (std::getline(file, line)) {
      const std::vector<double> row = parse_log_row(line);
      if (std::ranges::max(places) >= row.size())
        throw InputError(path.string() +
                         ": is not as its run wrote it; start anew with --overwrite");
      for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i].second->push_back(row[places[i]]);
    }
  }
}

double LoggedSamples::ess(std::span<const double> column) const {
  const std::size_t length = column.size() / chains;
  std::vector<std::span<const double>> traces(chains);
  for (int chain = 0; chain < chains; ++chain)
    traces[chain] = column.subspan(chain * length, length);
  return diagnose(traces).ess_bulk;
}

Summary summarise_pooled(std::span<const double> samples) { return summarise(std::array{samples}); }

}  // namespace stemcrown
