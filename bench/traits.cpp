// Times one likelihood of four traits under OU with a full matrix, on simulated trees.

#include <benchmark/benchmark.h>

#include "stemcrown/traits/pruning.hpp"
#include "traits/random_case.hpp"

namespace stemcrown::traits {
namespace {

void time_likelihood(benchmark::State& state) {
  Rng rng = make_rng(1);
  const RandomTree shape(static_cast<int>(state.range(0)), 0, rng);
  const Matrix one = Matrix::Identity(4, 4);
  const Model model{.kind = Model::Kind::kOu,
                    .regimes = {{one, 2 * one + normal_matrix(4, 4, rng) / 3, 0}}};
  Data data = shape.rows();
  data.values = normal_matrix(static_cast<int>(state.range(0)), 4, rng);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(
        whiten(shape.phylogeny, Painting(), model, data).log_likelihood(Vector::Zero(4)));
  }
}

BENCHMARK(time_likelihood)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stemcrown::traits

BENCHMARK_MAIN();
