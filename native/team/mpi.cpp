#include "team/mpi.h"

#include <algorithm>
#include <limits>

namespace acclimate {
namespace {

#ifdef __APPLE__
constexpr const char* kLibrary = "libmpi.40.dylib";
#else
constexpr const char* kLibrary = "libmpi.so.40";
#endif

constexpr int kThreadFunneled = 1;
constexpr int kLongestMessage = 256;
// Open MPI allocates a buffer for each sum. One of this size is reused, and stays in the cache.
constexpr size_t kValuesAtATime = 1 << 18;

void* in_place() { return reinterpret_cast<void*>(1); }  // NOLINT(performance-no-int-to-ptr): MPI_IN_PLACE

}  // namespace

template <typename... Arguments>
void Mpi::call(const char* name, Arguments... arguments) const {
  const int status = library_.call(name, arguments...);
  if (status == 0) return;
  std::string message(kLongestMessage, '\0');
  int length = 0;
  library_.call("MPI_Error_string", status, message.data(), &length);
  throw Failure("RANK_FAILED", name + (" failed (" + message.substr(0, length)) + "). Check the network.");
}

Mpi::Mpi()
    : library_(kLibrary,
               "Install Open MPI, or load its module, on every machine. To run each rank on its own, set "
               "ACCLIMATE_MPI=0."),
      world_(handle("ompi_mpi_comm_world")) {
  int provided = 0;
  call("MPI_Init_thread", static_cast<int*>(nullptr), static_cast<char***>(nullptr), kThreadFunneled,
       &provided);
  call("MPI_Comm_set_errhandler", world_, handle("ompi_mpi_errors_return"));
  call("MPI_Comm_rank", world_, &rank_);
  call("MPI_Comm_size", world_, &size_);
}

void Mpi::finalize() const { call("MPI_Finalize"); }

template <typename T>
void Mpi::sum_as(const char* type, std::span<T> values) const {
  for (size_t first = 0; first < values.size(); first += kValuesAtATime) {
    const auto count = static_cast<int>(std::min(kValuesAtATime, values.size() - first));
    call("MPI_Allreduce", in_place(), static_cast<void*>(&values[first]), count, handle(type),
         handle("ompi_mpi_op_sum"), world_);
  }
}

void Mpi::sum(std::span<float> values) const { sum_as("ompi_mpi_float", values); }
void Mpi::sum(std::span<double> values) const { sum_as("ompi_mpi_double", values); }

void Mpi::maximum(std::span<int64_t> values, const std::function<void()>& idle) const {
  void* request = nullptr;
  call("MPI_Iallreduce", in_place(), static_cast<void*>(values.data()), static_cast<int>(values.size()),
       handle("ompi_mpi_int64_t"), handle("ompi_mpi_op_max"), world_, &request);
  for (int done = 0;; idle()) {
    call("MPI_Test", &request, &done, static_cast<void*>(nullptr));
    if (done != 0) return;
  }
}

std::vector<std::string> Mpi::gather(const std::string& own) const {
  std::vector<double> lengths(size_);
  lengths[rank_] = static_cast<double>(own.size());
  sum(std::span(lengths));
  std::vector<int> counts;
  std::vector<int> starts = {0};
  for (const double length : lengths) {
    require(starts.back() + length <= std::numeric_limits<int>::max(),
            "less than 2 GB from the ranks at once");
    counts.push_back(static_cast<int>(length));
    starts.push_back(starts.back() + counts.back());
  }
  std::string all(starts.back(), '\0');
  void* byte = handle("ompi_mpi_byte");
  call("MPI_Allgatherv", static_cast<const void*>(own.data()), counts[rank_], byte,
       static_cast<void*>(all.data()), counts.data(), starts.data(), byte, world_);
  std::vector<std::string> parts;
  parts.reserve(size_);
  for (int rank = 0; rank < size_; ++rank) parts.push_back(all.substr(starts[rank], counts[rank]));
  return parts;
}

}  // namespace acclimate
