#include "experiments/experiment_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string.hpp>
#include <charconv>

#include "experiments/experiment_summary.hpp"
#include "results/batches.hpp"
#include "results/checkpoint.hpp"
#include "results/inspection.hpp"
#include "results/text_table.hpp"
#include "stemcrown/io/table.hpp"

namespace stemcrown {
namespace {

constexpr const char* kExperimentTable = "experiment.tsv";

std::string value_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

class Experiment {
 public:
  explicit Experiment(Job& job)
      : job_(job),
        request_(job.request),
        folder_(job.folder),
        checkpoint_(job.checkpoint),
        config_(job.config),
        watch_(job.listener) {
    note_files();
    settings_ = read_experiment(config_);
    for (const ExperimentSetting& setting : settings_) {
      for (const auto& change : setting.changes().items()) keys_.insert(change.key());
    }
    watch_.obey(config_.settings(), {"experiment"});
    checkpoint_.match("experiment", config_,
                      {"/experiment/replicates", "/experiment/max_seconds", "/$schema"});
  }

  Outcome run() {
    job_.tell();
    const Settings replicates = config_.settings()["experiment"]["replicates"];
    const std::int64_t tasks = replicates.integer() * std::ssize(settings_);
    if (const Json* state = checkpoint_.state()) {
      done_ = state->at("done").get<std::int64_t>();
      mark_ = state->at("table").get<FileMark>();
      if (done_ > tasks) replicates.fail("is below the number that has been done; raise it");
      request_.cluster->on_first([&] { read_marked(folder_ / kExperimentTable, mark_); });
    }
    job_.open_folder();
    if (!folder_.resumes()) checkpoint_.write(nullptr);
    request_.cluster->on_first([&] {
      table_.emplace(folder_ / kExperimentTable, "", mark_);
      if (mark_.size == 0)
        table_->append(
            line("setting", nullptr, {"replicate", "item", "measure", "value", "message"}));
    });
    const bool whole = run_in_batches(
        request_, job_.listener, watch_, "replicates", done_, tasks,
        [&](std::int64_t task) { return rows_of(task); },
        [&](const std::vector<std::string>& batch) {
          request_.cluster->on_first([&] { table_->append(boost::join(batch, "")); });
          done_ += std::ssize(batch);
          if (request_.cluster->any(checkpoint_.is_due())) save();
        });
    save();
    if (!whole)
      watch_.explain(
          fmt::format("only {} of the {} replicates are done; go on with --resume", done_, tasks));
    return {!whole, summarise_all(whole)};
  }

 private:
  // So that the checkpoint knows them, and the summary's config reruns from any folder.
  void note_files() {
    const auto note = [&](const Settings& object, const char* key) {
      if (object.has(key) && object[key].is_text() &&
          !boost::trim_copy(object[key].text()).starts_with('('))
        config_.context().path(object[key]);
    };
    for (const char* key : {"tree", "calibrations"}) note(config_.settings(), key);
    for (const Settings& entry : config_.settings()["data"].items()) {
      for (const char* key : {"alignment", "partitions", "hessian", "lengths"}) note(entry, key);
    }
  }

  // Without `changes`, the header.
  std::string line(const std::string& setting, const Json* changes,
                   const std::vector<std::string>& rest) const {
    std::vector<std::string> cells{setting};
    for (const std::string& key : keys_) {
      cells.push_back(changes == nullptr       ? key
                      : changes->contains(key) ? value_text(changes->at(key))
                                               : "NA");
    }
    cells.insert(cells.end(), rest.begin(), rest.end());
    return tsv_line(cells);
  }

  // All settings get one replicate before any gets the next, so that more can be added later.
  std::string rows_of(std::int64_t task) {
    const std::int64_t index = task % std::ssize(settings_);
    const auto row = [&](const std::string& item, const std::string& measure, double value,
                         const std::string& message) {
      return line(std::to_string(index + 1), &settings_[index].changes(),
                  {std::to_string(task / std::ssize(settings_) + 1), item, measure,
                   std::isfinite(value) ? fmt::to_string(value) : "NA", message});
    };
    Rng rng = make_rng(config_.seed(), task);
    try {
      std::string rows;
      for (const auto& [item, measure, value] : settings_[index].replicate(rng, watch_))
        rows += row(item, measure, value, "NA");
      return rows;
    } catch (const std::system_error&) {
      throw;  // Such as a full disk, which is no property of the replicate.
    } catch (const std::exception& error) {
      if (watch_.is_stopped()) throw Stopped();
      return row("NA", "error", std::nan(""), error.what());
    }
  }

  void save() {
    request_.cluster->on_first([&] {
      table_->sync();
      mark_ = table_->mark();
    });
    checkpoint_.write({{"done", done_}, {"table", mark_}});
  }

  std::vector<SettingSummary> read_table() {
    std::vector<SettingSummary> summaries(settings_.size());
    std::vector<std::string> cells;
    request_.cluster->on_first([&] {
      table_->close();
      read_marked(folder_ / kExperimentTable, mark_, [&](std::string_view text) {
        boost::split(cells, text, [](char c) { return c == '\t'; });
        if (cells[0] == "setting") return;
        const auto fields = std::span(cells).last(5);
        if (fields[2] == "error" && first_failure_.empty()) first_failure_ = fields[4];
        double value = std::nan("");
        std::from_chars(fields[3].data(), fields[3].data() + fields[3].size(), value);
        summaries[std::stoul(cells[0]) - 1].add(std::stoll(fields[0]),
                                                {fields[1], fields[2], value});
      });
    });
    return summaries;
  }

  std::string summarise_all(bool whole) {
    constexpr std::size_t kMostCharts = 40;
    const std::vector<SettingSummary> summaries = read_table();
    report::Page page("An experiment");
    page.paragraph(fmt::format("Analysis: {}; seed {}. Every number is in {}.",
                               config_.settings()["experiment"]["analysis"].text(), config_.seed(),
                               kExperimentTable));
    std::vector<report::Page::Row> rows{
        {"setting", "replicates", "failed", "measure", "estimate", "standard error"}};
    std::vector<Record> records;
    std::int64_t failed = 0;
    std::vector<std::string> fruitless;
    for (const SettingSummary& summary : summaries) {
      const Json& changes = settings_[records.size()].changes();
      std::vector<std::string> parts;
      for (const auto& change : changes.items()) {
        parts.push_back(change.key().substr(change.key().rfind('.') + 1) + " " +
                        value_text(change.value()));
      }
      const std::string title = fmt::format("{}{} {}", records.size() + 1, parts.empty() ? "" : ":",
                                            fmt::join(parts, ", "));
      Record& record = records.emplace_back(Record{{"changes", changes},
                                                   {"replicates", summary.replicates},
                                                   {"failed", summary.failed},
                                                   {"estimates", Record::object()}});
      rows.push_back({title, std::to_string(summary.replicates), std::to_string(summary.failed)});
      for (const auto& [name, value, error] : summary.estimates()) {
        record["estimates"][name] = {{"value", value}, {"error", error}};
        if (rows.back().size() > 3) rows.emplace_back(3);
        rows.back().insert(rows.back().end(), {name, table_number(value), table_number(error)});
      }
      if (records.size() <= kMostCharts)
        page.figure(fmt::format("setting-{}", records.size()), summary.chart(title).svg());
      failed += summary.failed;
      if (summary.failed > 0 && summary.failed == summary.replicates)
        fruitless.push_back(std::to_string(records.size()));
    }
    page.table(rows);
    if (failed > 0)
      job_.listener.warn(
          fmt::format("{} replicates failed and are left out of the estimates; {} has the reasons",
                      failed, kExperimentTable));
    job_.summary.add_list("settings", records.size(), [&](std::size_t i) { return records[i]; });
    job_.write_report(page);
    if (whole && !fruitless.empty()) {
      job_.finish();
      throw std::runtime_error(fmt::format(
          "every replicate failed in setting {}, so it has no results. The first reason in {} is: "
          "{}",
          short_list(fruitless), (folder_ / kExperimentTable).string(), first_failure_));
    }
    return text_table(rows);
  }

  Job& job_;
  const Request& request_;
  ResultFolder& folder_;
  Checkpoint& checkpoint_;
  Config& config_;
  Watch watch_;
  std::vector<ExperimentSetting> settings_;
  std::set<std::string> keys_;
  std::optional<ResumableFile> table_;  // Only in the first process.
  FileMark mark_;
  std::int64_t done_ = 0;
  std::string first_failure_;
};

Outcome run_experiment(Job& job) { return Experiment(job).run(); }

void check_experiment(Inspection& found) {
  if (found.has("experiment")) found.try_to_read(read_experiment);
}

}  // namespace

CommandSpec experiment_spec() {
  using enum Option::Type;
  return {
      .name = "experiment",
      .description = "Simulate and analyse over a grid of settings.",
      .run = run_experiment,
      .keys = {{Option{"experiment", kObject, "What `experiment` varies."}.holding("experiment")},
               {{"experiment", experiment_options()}}},
      .check = check_experiment,
      .more_files = R"(experiment\.tsv)",
      .can_resume = true,
      .uses_cluster = true};
}

}  // namespace stemcrown
