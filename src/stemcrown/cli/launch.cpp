#include "stemcrown/cli/launch.hpp"

#include <cstdlib>
#include <limits>
#include <numeric>

#include "stemcrown/core/error.hpp"

#ifdef STEMCROWN_HAS_MPI
#include <mpi.h>
#endif

namespace stemcrown {
namespace {

// Starting MPI takes far longer than many commands, so it is left alone without a launcher.
bool was_launched_with_others() {
  const auto counts_several = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && std::strtol(value, nullptr, 10) > 1;
  };
  return counts_several("OMPI_COMM_WORLD_SIZE") ||
         (std::getenv("PMIX_RANK") != nullptr && counts_several("SLURM_STEP_NUM_TASKS"));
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

  std::vector<std::string> gather(const std::string& own) const override {
    const std::int64_t length = std::ssize(own);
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
    MPI_Allgatherv(own.data(), counts[rank_], MPI_CHAR, all.data(), counts.data(), starts.data(),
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
  if (!was_launched_with_others()) return std::make_shared<Cluster>();
#ifdef STEMCROWN_HAS_MPI
  return std::make_shared<MpiCluster>();
#else
  throw InputError(
      "this build has no MPI; install libopenmpi-dev and build again, or run one process");
#endif
}

}  // namespace stemcrown
