#include "dating/posterior.hpp"

#include "stemcrown/core/parallel.hpp"

namespace stemcrown {

Posterior::Posterior(const Analysis& analysis, const SamplerOptions& options, const RunHooks& hooks)
    : result(run_sampler([&](Model& model) { analysis.build(model); }, options, hooks)),
      summaries(result.traces.column_count()) {
  const TraceTable& traces = result.traces;
  parallel_for(traces.column_count(), options.threads,
               [&](int column) { summaries[column] = summarise(traces.traces(column)); });
  std::vector<std::string> names;
  for (int v = analysis.tree().tip_count(); v <= analysis.tree().root(); ++v)
    names.push_back(age_column(analysis.tree_prior().node_names[v]));
  age_columns = traces.find(names);
  std::vector<bool> is_age(traces.column_count());
  for (const int column : age_columns) {
    ages.push_back(summaries[column]);
    is_age[column] = true;
  }
  for (int column = 0; column < traces.column_count(); ++column) {
    if (!is_age[column]) parameter_columns.push_back(column);
  }
}

}  // namespace stemcrown
