#include "launch.hpp"

#include <array>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <optional>
#include <string>

#include "stemcrown/core/error.hpp"

#ifdef STEMCROWN_HAS_MPI
#include <mpi.h>
#endif

namespace stemcrown {
namespace {

/// What a launcher's variable says of the processes that it started.
struct Launch {
  std::string variable;
  long least;  ///< Their number, or a lower bound on it.
};

// The launcher nearest to the process counts, so those of a scheduler come last.
constexpr std::array kSizeVariables{
    "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",      "MV2_COMM_WORLD_SIZE", "JSM_NAMESPACE_SIZE",
    "MPI_LOCALNRANKS",      "FLUX_JOB_SIZE", "SLURM_STEP_NUM_TASKS"};
constexpr std::array kRankVariables{"PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID",
                                    "ALPS_APP_PE"};

std::optional<long> environment_number(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional(std::strtol(value, nullptr, 10));
}

// Starting MPI takes far longer than many commands, so it is left alone without a launcher.
std::optional<Launch> find_launch() {
  if (environment_number("STEMCROWN_ALONE").value_or(0) != 0) return std::nullopt;
  for (const char* name : kSizeVariables) {
    if (const auto size = environment_number(name))
      return *size > 1 ? std::optional(Launch{name, *size}) : std::nullopt;
  }
  for (const char* name : kRankVariables) {
    if (const auto rank = environment_number(name)) return Launch{name, *rank + 1};
  }
  return std::nullopt;
}

[[noreturn]] void refuse_launch(const Launch& launch, const std::string& remedy) {
  throw InputError("a launcher started several processes (it set " + launch.variable +
                   "), and each would run the whole job; " + remedy +
                   ", or run one process. If each has a job of its own, set STEMCROWN_ALONE=1");
}

#ifdef STEMCROWN_HAS_MPI
class MpiCluster final : public Cluster {
 public:
  MpiCluster() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;
  ~MpiCluster() override { MPI_Finalize(); }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  std::vector<std::string> gather(const std::string& bytes) const override {
    const std::int64_t length = std::ssize(bytes);
    std::vector<std::int64_t> lengths(size_);
    MPI_Allgather(&length, 1, MPI_INT64_T, lengths.data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
    const std::int64_t total = std::reduce(lengths.begin(), lengths.end());
    if (total > std::numeric_limits<int>::max())
      throw std::runtime_error(
          "over 2 GB would pass between processes at once; use threads instead");
    const std::vector<int> counts(lengths.begin(), lengths.end());
    std::vector<int> starts(size_);
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    std::string all(total, '\0');
    MPI_Allgatherv(bytes.data(), counts[rank_], MPI_CHAR, all.data(), counts.data(), starts.data(),
                   MPI_CHAR, MPI_COMM_WORLD);
    std::vector<std::string> parts(size_);
    for (int i = 0; i < size_; ++i) parts[i] = all.substr(starts[i], counts[i]);
    return parts;
  }

  void abandon(int status) const override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  int rank_ = 0;
  int size_ = 1;
};
#endif

}  // namespace

std::shared_ptr<const Cluster> join_cluster() {
  const std::optional<Launch> launch = find_launch();
  if (!launch) return std::make_shared<Cluster>();
#ifdef STEMCROWN_HAS_MPI
  // Under another MPI's launcher, each process starts as a world of its own.
  auto cluster = std::make_shared<MpiCluster>();
  if (cluster->size() == 1 && launch->least > 1) {
    refuse_launch(*launch,
                  "use the mpirun of the MPI that Stemcrown was built with, or srun --mpi=pmix");
  }
  return cluster;
#else
  if (launch->least > 1)
    refuse_launch(*launch, "this build has no MPI, so install libopenmpi-dev and build again");
  return std::make_shared<Cluster>();
#endif
}

}  // namespace stemcrown
