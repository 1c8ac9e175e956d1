#include "stemcrown/analysis/approximation.hpp"

#include <fmt/format.h>

#include "stemcrown/core/parallel.hpp"
#include "stemcrown/io/output/hessian_writer.hpp"

namespace stemcrown {
namespace {

constexpr const char* kHessianFile = "in.BV";

void fit_surface(PartitionInput& partition, const TreeInput& tree) {
  const auto fit = std::make_shared<const PartitionFit>(
      fit_partition(*partition.patterns, partition.model, tree.tip_names(),
                    fmt::format("{} ({})", partition.place, partition.name)));
  partition.surface = std::make_shared<const QuadraticSurface>(
      tree.tree(), fit->block, fit->tip_of_node, partition.patterns->state_count());
  partition.fit = fit;
  partition.patterns.reset();
}

Record fit_record(const PartitionInput& partition) {
  const PartitionFit& fit = *partition.fit;
  Record model = Record::object();
  for (const SubstitutionSpec::Exchange& exchange : partition.model.exchanges) {
    if (partition.model.exchanges.size() > 1 || exchange.places.size() > 1) {
      model["exchangeabilities"] = fit.parameters.exchangeabilities;
    } else {
      model[exchange.spec.name] = fit.parameters.exchangeabilities[exchange.places[0][0]];
    }
  }
  model["frequencies"] = fit.parameters.frequencies;
  model["gamma_categories"] = fit.parameters.gamma_categories;
  if (fit.parameters.gamma_categories > 1) model["gamma_shape"] = fit.parameters.gamma_shape;
  return {{"name", partition.name},
          {"sequences", (fit.block.lengths.size() + 3) / 2},
          {"sites", partition.sites},
          {"log_likelihood", fit.log_likelihood},
          {"model", model},
          {"iterations", fit.iterations},
          {"converged", fit.converged}};
}

}  // namespace

void check_hessian_output(const Analysis& analysis, Config& config, const Request& request,
                          const ResultFolder& folder) {
  const std::filesystem::path path = request.out / kHessianFile;
  if (!analysis.needs_fit() || !std::filesystem::exists(path)) return;
  for (const Settings& entry : config.settings()["data"].items()) {
    if (entry.has("hessian") && equivalent(config.context().path(entry["hessian"]), path)) {
      entry["hessian"].fail("is the file that this run would write; choose another --out");
    }
  }
  if (request.overwrite || folder.resumes()) return;
  throw InputError(
      fmt::format("{} exists; choose another folder with --out, or replace it with --overwrite",
                  path.string()));
}

void fit_approximations(std::vector<PartitionInput>& partitions, const TreeInput& tree,
                        Context& context, int threads) {
  std::vector<Problems> faults(partitions.size());
  parallel_for(static_cast<int>(partitions.size()), threads, [&](int i) {
    if (!partitions[i].approximate || partitions[i].fit) return;
    faults[i].attempt([&] { fit_surface(partitions[i], tree); });
  });
  Problems problems;
  for (const Problems& fault : faults) problems.attempt([&] { fault.raise(); });
  problems.raise();
  for (const PartitionInput& partition : partitions) {
    if (!partition.fit) continue;
    pass_on_remarks(*partition.surface, context);
    if (partition.fit->converged && !partition.fit->degenerate) continue;
    context.warnings.push_back(fmt::format(
        "{}: {}, so the data may be too few for this model and the dates may be off; the exact "
        "likelihood needs no fit",
        partition.fit->block.place,
        partition.fit->converged ? "a parameter of the fit ran to the end of its range"
                                 : "the fit stopped short of the maximum"));
  }
}

void write_approximations(const Analysis& analysis, const ResultFolder& folder,
                          SummaryFile& summary) {
  std::string text;
  Record records = Record::array();
  for (const PartitionInput& partition : analysis.partitions()) {
    if (!partition.fit) continue;
    append_hessian(text, partition.fit->block);
    records.push_back(fit_record(partition));
  }
  if (records.empty()) return;
  folder.write(kHessianFile, text);
  summary.add("fits", records);
}

}  // namespace stemcrown
