#include "chain_set.hpp"

#include "stemcrown/mcmc/stored.hpp"

namespace stemcrown {

ChainSet::ChainSet(const ModelBuilder& build, const SamplerOptions& options, const RunHooks& hooks)
    : options_(options), cluster_(*options.cluster), hooks_(hooks), chains_(options.chains) {
  const int own_chains = (options.chains + cluster_.size() - 1) / cluster_.size();
  const auto layouts = cluster_.map(options.chains, options.threads, [&](int index) {
    auto model =
        std::make_unique<Model>(make_rng(options.seed, index), options.threads / own_chains);
    build(*model);
    const int sketch_size = model->sketch.size;
    Json layout = Json::array();
    for (std::size_t c = 0; c < model->columns.size() && index == 0; ++c) {
      const Column& column = model->columns[c];
      layout.push_back({column.name, column.fixed, column.may_stand_still});
    }
    chains_[index] = std::make_unique<Chain>(std::move(model), options.verify);
    return to_cbor(
        {{"columns", layout}, {"sketch", sketch_size}, {"cools", chains_[index]->cools()}});
  });
  const Json layout = Json::from_cbor(layouts[0]);
  for (const Json& column : layout["columns"]) {
    columns_.push_back(
        {column[0].get<std::string>(), nullptr, column[1].get<bool>(), column[2].get<bool>()});
  }
  cools_ = layout["cools"].get<bool>();
  window_ = traces_ = TraceTable(columns_, options.chains, layout["sketch"].get<int>());
}

void ChainSet::each(const std::function<void(Chain&)>& action) {
  cluster_.each(options_.chains, options_.threads, [&](int index) { action(*chains_[index]); });
}

std::vector<Json> ChainSet::map(const std::function<Json(int, Chain&)>& action) const {
  const auto job = [&](int index) { return to_cbor(action(index, *chains_[index])); };
  std::vector<Json> answers;
  for (const std::string& bytes : cluster_.map(options_.chains, options_.threads, job))
    answers.push_back(Json::from_cbor(bytes));
  return answers;
}

void ChainSet::run(std::int64_t from, std::int64_t to, std::int64_t interval, bool kept) {
  SampleSink* sink = kept ? hooks_.sink : nullptr;
  TraceTable& table = kept ? traces_ : window_;
  table.set_derived({});
  const auto rows = cluster_.map(options_.chains, options_.threads, [&](int index) {
    Chain& chain = *chains_[index];
    const auto& columns = chain.model().columns;
    std::vector<double> row(table.row_size());
    const std::span<double> sketch = std::span(row).subspan(columns.size());
    std::string for_others;
    for (std::int64_t round = from + 1; round <= to; ++round) {
      chain.run_round();
      if (round % interval != 0) continue;
      for (std::size_t c = 0; c < columns.size(); ++c) row[c] = columns[c].value(chain.state());
      if (!sketch.empty()) chain.model().sketch.write(chain.state(), sketch);
      table.add(index, row);
      if (cluster_.size() > 1) for_others += to_bytes(row);
      if (sink != nullptr)
        sink->sample(index, chain, round / interval - 1, round - interval,
                     std::span(row).first(columns.size()));
    }
    if (sink != nullptr) sink->flush(index);
    return for_others;
  });
  for (int index = 0; index < options_.chains; ++index) {
    if (!cluster_.owns(index)) table.add(index, from_bytes(rows[index]));
  }
}

void ChainSet::end_window() {
  std::vector<std::vector<std::vector<double>>> findings;  // By move, and then by chain.
  const auto ask = [](int, Chain& chain) {
    Json found = Json::array();
    for (const auto& scheduled : chain.model().moves)
      found.push_back(store_numbers(scheduled.move->findings()));
    return found;
  };
  for (const Json& found : map(ask)) {
    findings.resize(found.size());
    for (std::size_t m = 0; m < found.size(); ++m) findings[m].push_back(load_numbers(found[m]));
  }
  each([&](Chain& chain) {
    for (std::size_t m = 0; m < findings.size(); ++m)
      chain.model().moves[m].move->pool(findings[m]);
    chain.end_window();
  });
}

double ChainSet::round_work() const {
  const auto ask = [&](int) { return to_bytes(std::array{chains_[0]->round_work()}); };
  return from_bytes(cluster_.map(1, 1, ask)[0])[0];
}

std::int64_t ChainSet::stride() const {
  constexpr double kWorkBetweenPauses = 1e8;
  return static_cast<std::int64_t>(std::clamp(kWorkBetweenPauses / round_work(), 1.0, 1e6));
}

std::vector<MoveRecord> ChainSet::moves() const {
  const std::vector<Json> lists = map([](int, Chain& chain) {
    Json list = Json::array();
    for (const MoveRecord& move : chain.records()) {
      list.push_back({move.name, move.frequency, move.proposals, move.acceptances, move.seconds});
    }
    return list;
  });
  std::vector<MoveRecord> totals;
  for (const Json& list : lists) {
    totals.resize(list.size());
    for (std::size_t m = 0; m < list.size(); ++m) {
      totals[m].name = list[m][0].get<std::string>();
      totals[m].frequency += list[m][1].get<double>() / options_.chains;
      totals[m].proposals += list[m][2].get<std::int64_t>();
      totals[m].acceptances += list[m][3].get<std::int64_t>();
      totals[m].seconds += list[m][4].get<double>();
    }
  }
  return totals;
}

Json ChainSet::save() const {
  Json::array_t chains = map([&](int index, Chain& chain) {
    Json saved = chain.save();
    saved["mark"] = hooks_.store->mark(index);
    return saved;
  });
  for (int index = 0; index < options_.chains; ++index)
    chains[index]["window"] = store_numbers(window_.rows(index));
  return Json(std::move(chains));
}

bool ChainSet::match(const Json& saved) const {
  expect_same_model(std::ssize(saved) == options_.chains);
  return !cluster_.any(cluster_.owns(0) && !chains_[0]->matches(saved[0]));
}

bool ChainSet::move_marks(Json& saved, std::int64_t samples) const {
  const std::vector<Json> marks = map([&](int index, Chain&) {
    return hooks_.store->mark_after(index, std::as_const(saved)[index].at("mark"), samples);
  });
  if (std::ranges::any_of(marks, &Json::is_null)) return false;
  for (int index = 0; index < options_.chains; ++index) saved[index]["mark"] = marks[index];
  return true;
}

void ChainSet::restore(const Json& saved, bool exact) {
  cluster_.each(options_.chains, options_.threads, [&](int index) {
    exact ? chains_[index]->restore(saved[index]) : chains_[index]->take_over(saved[index]);
  });
  if (saved[0].at("mark").is_null()) return;
  cluster_.each(cluster_.size(), 1, [&](int) {
    for (int index = 0; index < options_.chains; ++index) {
      if (exact) window_.add(index, load_numbers(saved[index].at("window")));
      traces_.add(index, hooks_.store->read_back(index, saved[index].at("mark"), columns_));
    }
  });
  // Only now that every file is known to be sound may any be cut.
  cluster_.each(options_.chains, 1,
                [&](int index) { hooks_.store->rewind(index, saved[index].at("mark")); });
}

}  // namespace stemcrown
