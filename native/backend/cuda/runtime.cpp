#include "backend/cuda/runtime.h"

#ifdef ACCLIMATE_CUDA

#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>

#include <mutex>

namespace acclimate::gpu::cuda {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;
constexpr auto kAllPools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);

CudaInstallation inspect() {
  CudaInstallation found;
  found.version = std::to_string(CUDART_VERSION / 1000) + "." + std::to_string(CUDART_VERSION % 1000 / 10);
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int index = 0; index < count && status == cudaSuccess; ++index) {
    cudaDeviceProp card{};
    status = cudaGetDeviceProperties(&card, index);
    if (status != cudaSuccess) break;
    found.devices.push_back(
        {card.name, 10 * card.major + card.minor, static_cast<int64_t>(card.totalGlobalMem)});
  }
  if (status != cudaSuccess) found.problem = cudaGetErrorString(cudaGetLastError());
  return found;
}

// The garbage collector may destroy graphs on its own thread. In libtorch 2.11 that changes the generator's
// list of graphs with no lock, as a capture does.
std::mutex changing_graphs;

class CudaGraphs final : public Graphs {
 public:
  explicit CudaGraphs(c10::Device device) : device_(device) {}
  ~CudaGraphs() override {
    const std::scoped_lock lock(changing_graphs);
    graphs_.clear();
  }

  size_t capture(const std::function<void()>& work) override {
    const std::scoped_lock lock(changing_graphs);
    const c10::cuda::CUDAGuard on_device(device_);
    // A capture starts by setting the generator's state on its own stream, under earlier replays if they
    // still ran.
    c10::cuda::device_synchronize();
    make_room();
    // cuBLAS keeps a workspace for each stream. Dropped before and after, the one that a graph uses is in the
    // graphs' pool, and lives exactly as long as they do.
    at::cuda::clearCublasWorkspaces();
    {
      // The default stream cannot be captured.
      const c10::cuda::CUDAStreamGuard on_stream(stream_);
      graphs_.push_back(captured(work));
    }
    at::cuda::clearCublasWorkspaces();
    c10::cuda::device_synchronize();
    graphs_.back()->replay();
    return graphs_.size() - 1;
  }

  void replay(size_t graph) override { graphs_[graph]->replay(); }

 private:
  // The allocator cannot give spare memory back during a capture, which needs about as much again.
  static void make_room() {
    size_t free = 0;
    size_t total = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    if (free < total / 2) allocator::emptyCache();
  }

  std::unique_ptr<at::cuda::CUDAGraph> captured(const std::function<void()>& work) const {
    // If its capture cannot begin or end, the graph is leaked: its destructor could then throw, and end the
    // process.
    auto* graph = new at::cuda::CUDAGraph(/*keep_graph=*/true);
    // Other threads may go on using CUDA, as when the garbage collector frees a model.
    graph->capture_begin(pool_, cudaStreamCaptureModeThreadLocal);
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    try {
      graph->capture_end();
    } catch (...) {
      std::rethrow_exception(failure ? failure : std::current_exception());
    }
    std::unique_ptr<at::cuda::CUDAGraph> owned(graph);
    if (failure) std::rethrow_exception(failure);
    // Apart from capture_end(), since it can run out of memory, and a leaked graph would keep the whole pool.
    owned->instantiate();
    return owned;
  }

  c10::Device device_;
  // One for all captures: the allocator reuses a pool's memory only on the stream that first took it.
  c10::cuda::CUDAStream stream_ = c10::cuda::getStreamFromPool(false, device_.index());
  at::cuda::MempoolId_t pool_ = at::cuda::graph_pool_handle();
  std::vector<std::unique_ptr<at::cuda::CUDAGraph>> graphs_;
};

}  // namespace

void* current_stream(c10::Device device) { return c10::cuda::getCurrentCUDAStream(device.index()).stream(); }

int64_t free_bytes(c10::Device device) {
  const c10::cuda::CUDAGuard on_device(device);
  size_t free = 0;
  size_t total = 0;
  C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
  const auto stats = allocator::getDeviceStats(device.index());
  return static_cast<int64_t>(free) + stats.reserved_bytes[kAllPools].current -
         stats.allocated_bytes[kAllPools].current;
}

void free_unused() {
  if (!allocator::get()->initialized()) return;
  // A failed capture may have left its workspace in a pool that is otherwise free.
  at::cuda::clearCublasWorkspaces();
  allocator::emptyCache();
}

std::unique_ptr<Graphs> graphs(c10::Device device) { return std::make_unique<CudaGraphs>(device); }

}  // namespace acclimate::gpu::cuda

const acclimate::CudaInstallation& acclimate::cuda_installation() {
  static const CudaInstallation found = gpu::cuda::inspect();
  return found;
}

#else

#include "core/failure.h"

namespace acclimate::gpu::cuda {
namespace {

[[noreturn]] void absent() {
  throw Failure("DEVICE_UNAVAILABLE", "The engine was built without CUDA. Run \"acclimate doctor\".");
}

}  // namespace

void* current_stream(c10::Device) { absent(); }
int64_t free_bytes(c10::Device) { absent(); }
void free_unused() {}
std::unique_ptr<Graphs> graphs(c10::Device) { absent(); }

}  // namespace acclimate::gpu::cuda

const acclimate::CudaInstallation& acclimate::cuda_installation() {
  static const CudaInstallation none;
  return none;
}

#endif
