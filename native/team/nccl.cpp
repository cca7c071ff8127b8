#include "team/nccl.h"

#include "team/library.h"

#ifdef ACCLIMATE_CUDA

#include <c10/cuda/CUDAGuard.h>

#include <array>
#include <map>

#include "backend/machine.h"

namespace acclimate {
namespace {

// From NCCL 2's binary interface: ncclUniqueId, ncclFloat32 and ncclSum.
struct Address {
  std::array<char, 128> bytes;
};
constexpr int kFloat32 = 7;
constexpr int kSum = 0;

struct DestroyEvent {
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};
using Event = std::unique_ptr<CUevent_st, DestroyEvent>;

Event make_event() {
  cudaEvent_t event = nullptr;
  C10_CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return Event(event);
}

class Connection final : public Nccl {
 public:
  Connection(const Team& team, at::Device device) : device_(device) {
    const c10::cuda::CUDAGuard on_device(device_);
    summed_ = make_event();
    // NCCL allocates beside PyTorch's allocator.
    free_spare_memory();
    Address address{};
    if (team.rank() == 0) call("ncclGetUniqueId", &address);
    address = team.concatenate(std::vector{address}).front();
    call("ncclCommInitRank", &communicator_, team.size(), address, team.rank());
  }

  void mark(size_t number) override {
    const c10::cuda::CUDAGuard on_device(device_);
    Event& event = marks_[number];
    if (!event) event = make_event();
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    C10_CUDA_CHECK(cudaStreamIsCapturing(current(), &status));
    // Only an external event becomes a node of the graph, which a stream outside it can wait for.
    const unsigned flags =
        status == cudaStreamCaptureStatusNone ? cudaEventRecordDefault : cudaEventRecordExternal;
    C10_CUDA_CHECK(cudaEventRecordWithFlags(event.get(), current(), flags));
  }

  void sum_after(size_t mark, const at::Tensor& values) override {
    const c10::cuda::CUDAGuard on_device(device_);
    C10_CUDA_CHECK(cudaStreamWaitEvent(stream_.stream(), marks_.at(mark).get()));
    call("ncclAllReduce", values.const_data_ptr(), values.data_ptr(), static_cast<size_t>(values.numel()),
         kFloat32, kSum, communicator_, stream_.stream());
  }

  void join() override {
    const c10::cuda::CUDAGuard on_device(device_);
    C10_CUDA_CHECK(cudaEventRecord(summed_.get(), stream_.stream()));
    C10_CUDA_CHECK(cudaStreamWaitEvent(current(), summed_.get()));
  }

 private:
  cudaStream_t current() const { return c10::cuda::getCurrentCUDAStream(device_.index()).stream(); }

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const int status = library_.call(name, arguments...);
    if (status == 0) return;
    const std::string reason = library_.symbol<const char* (*)(int)>("ncclGetErrorString")(status);
    throw Failure("RANK_FAILED",
                  name + (" failed (" + reason) +
                      "). Give each rank a GPU of its own, and set NCCL_DEBUG=WARN to see more.");
  }

  at::Device device_;
  // PyTorch's wheel has loaded its own by now.
  Library library_{"libnccl.so.2", "Install NCCL, or build against PyTorch's wheel, which brings it."};
  c10::cuda::CUDAStream stream_ = c10::cuda::getStreamFromPool(/*isHighPriority=*/true, device_.index());
  void* communicator_ = nullptr;
  std::map<size_t, Event> marks_;
  Event summed_;
};

}  // namespace

std::shared_ptr<Nccl> Nccl::connect(const Team& team, at::Device device) {
  // Never closed: even ncclCommAbort may wait for a rank that has failed.
  static auto& open = *new std::map<int, std::shared_ptr<Nccl>>;
  std::shared_ptr<Nccl>& connection = open[device.index()];
  if (!connection) connection = std::make_shared<Connection>(team, device);
  return connection;
}

}  // namespace acclimate

#else

namespace acclimate {

std::shared_ptr<Nccl> Nccl::connect(const Team&, at::Device) {
  throw Failure("DEVICE_UNAVAILABLE", "The engine was built without CUDA. Run \"acclimate doctor\".");
}

}  // namespace acclimate

#endif
