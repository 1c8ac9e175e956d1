#include "stemcrown/analysis/chain_files.hpp"

#include <fmt/format.h>

namespace stemcrown {

ChainFiles::ChainFiles(const Analysis& analysis, const ResultFolder& folder, Listener& listener)
    : analysis_(analysis),
      folder_(folder),
      listener_(listener),
      formatter_(analysis.tree(), analysis.input().tip_names()) {}

void ChainFiles::start(const std::vector<Column>& columns) {
  std::vector<std::string> names{"posterior", "likelihood", "prior"};
  for (const Column& column : columns) names.push_back(column.name);
  folder_.open();
  const SamplerOptions& options = analysis_.sampler_options();
  chains_.reserve(options.chains);
  for (int number = 1; number <= options.chains; ++number) {
    const std::vector<std::string> comments{fmt::format(
        "Stemcrown {}, seed {}, chain {}. Warm-up is left out, so no burn-in is needed.", version(),
        options.seed, number)};
    chains_.push_back({TraceLog(folder_ / fmt::format("chain{}.log", number), comments, names),
                       TreeLog(folder_ / fmt::format("chain{}.trees", number), formatter_)});
  }
}

void ChainFiles::sample(int index, Chain& chain, std::int64_t round,
                        std::span<const double> columns) {
  Files& files = chains_[index];
  if (files.samples++ == 0) {
    files.prior = chain.model().find<TreePrior>();
    files.clock = chain.model().find<Clock>();
    files.rate_sums.resize(files.clock == nullptr ? 0 : analysis_.tree().node_count());
  }
  const double prior = chain.log_prior();
  const double likelihood = chain.log_likelihood();
  files.row.assign({prior + likelihood, likelihood, prior});
  files.row.insert(files.row.end(), columns.begin(), columns.end());
  TraceLog::format_row(files.rows, round, files.row);

  if (files.clock != nullptr) files.clock->branch_rates(chain.state(), files.rates);
  for (std::size_t v = 0; v < files.rates.size(); ++v) files.rate_sums[v] += files.rates[v];
  formatter_.format_sample(files.lines, round, chain.state().all(files.prior->ages()), files.rates);
  constexpr std::size_t kLargestBatch = 1 << 20;
  if (files.lines.size() > kLargestBatch) flush(index);
}

void ChainFiles::flush(int index) {
  Files& files = chains_[index];
  files.log.append(files.rows);
  files.trees.append(files.lines);
  files.rows.clear();
  files.lines.clear();
}

void ChainFiles::close() {
  for (Files& files : chains_) {
    files.log.close();
    files.trees.close();
  }
}

std::vector<double> ChainFiles::mean_rates() const {
  std::vector<double> means(chains_[0].rate_sums.size());
  for (const Files& files : chains_) {
    for (std::size_t v = 0; v < means.size(); ++v) {
      means[v] += files.rate_sums[v] / files.samples / static_cast<double>(chains_.size());
    }
  }
  return means;
}

}  // namespace stemcrown
