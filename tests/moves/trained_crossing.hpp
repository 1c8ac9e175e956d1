#pragma once

#include "stemcrown/mcmc/peak_crossing.hpp"
#include "stemcrown/moves/moves.hpp"
#include "support/simulated_model.hpp"

namespace stemcrown::test {

/// The move peak_crossing as if warm-up had found two peaks: the young and the old half of the
/// model's distribution. Its survey is made up, since the move must be right under any.
inline MoveMaker trained_crossing(const SimulatedModel& simulated) {
  constexpr int kDraws = 60;
  std::vector<double> memory;
  std::vector<std::array<std::vector<double>, 2>> draws;  // Landmarks and coordinates.
  for (int i = 0; memory.empty(); ++i) {
    Model model(make_rng(99, i));
    simulated.exact_start()(model);
    const std::unique_ptr<Move> move = moves::peak_crossing(model);
    if (!move) return moves::peak_crossing;
    auto& crossing = dynamic_cast<PeakCrossing&>(*move);
    std::vector<double> survey = crossing.landscape().survey(model.state);
    for (std::size_t k = 0; k < survey.size(); ++k) survey[k] = k % 2 == 0 ? 3 : -8;
    crossing.adopt(survey);
    // A root that has a sampled ancestor's age cannot cross.
    if (std::isnan(crossing.landscape().log_jacobian(model.state))) continue;
    draws.push_back({crossing.locate(model.state), crossing.landscape().coordinates(model.state)});
    if (draws.size() < kDraws) continue;
    std::ranges::sort(draws, {}, [](const auto& draw) { return draw[0].back(); });
    const auto shape_of = [&](int half, int part) {
      const std::size_t size = draws[0][part].size();
      PeakShape shape{std::vector<double>(size), std::vector<double>(size)};
      const auto members = std::span(draws).subspan(half * kDraws / 2, kDraws / 2);
      for (std::size_t k = 0; k < size; ++k) {
        for (const auto& draw : members) shape.mean[k] += 2 * draw[part][k] / kDraws;
        for (const auto& draw : members) shape.sd[k] += square(draw[part][k] - shape.mean[k]);
        shape.sd[k] = std::sqrt(2 * shape.sd[k] / kDraws);
      }
      return shape;
    };
    const auto peak_of = [&](int half) {
      return Peak{shape_of(half, 0).mean, shape_of(half, 0).sd};
    };
    // Each chain has data of its own, under which only a short way is often accepted.
    std::array shapes{shape_of(0, 1), shape_of(1, 1)};
    for (std::size_t k = 0; k < shapes[0].mean.size(); ++k) {
      shapes[1].mean[k] = std::lerp(shapes[0].mean[k], shapes[1].mean[k], 0.3);
      shapes[1].sd[k] = std::lerp(shapes[0].sd[k], shapes[1].sd[k], 0.3);
    }
    crossing.learn(std::array{peak_of(0), peak_of(1)}, shapes, /*samples=*/1e6);
    memory = crossing.memory();
  }
  return [memory](Model& model) {
    std::unique_ptr<Move> move = moves::peak_crossing(model);
    move->memory() = memory;
    return move;
  };
}

}  // namespace stemcrown::test
