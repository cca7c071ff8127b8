// The Block of block.h on a device. The number of threads is a multiple of a warp's.
#pragma once

namespace acclimate::gpu {

class DeviceBlock {
 public:
  __device__ int index() const { return static_cast<int>(blockIdx.x); }

  template <typename T>
  __device__ T* shared() const {
    extern __shared__ float4 memory[];
    return reinterpret_cast<T*>(memory);
  }

  template <typename F>
  __device__ __forceinline__ void each(int count, const F& f) const {
    for (int item = threadIdx.x; item < count; item += blockDim.x) f(item);
    __syncthreads();
  }

  template <typename T, typename F, typename Fold>
  __device__ __forceinline__ T reduce(int count, T first, const F& f, const Fold& fold) const {
    T own = first;
    for (int item = threadIdx.x; item < count; item += blockDim.x) own = fold(own, f(item));
    for (int gap = kWarp / 2; gap > 0; gap /= 2) own = fold(own, __shfl_xor_sync(0xffffffffU, own, gap));
    T* warps = warp_results<T>();
    if (threadIdx.x % kWarp == 0) warps[threadIdx.x / kWarp] = own;
    __syncthreads();
    T all = warps[0];
    for (int warp = 1; warp < blockDim.x / kWarp; ++warp) all = fold(all, warps[warp]);
    __syncthreads();
    return all;
  }

 private:
  static constexpr int kWarp = 32;

  template <typename T>
  __device__ static T* warp_results() {
    __shared__ T results[1024 / kWarp];
    return results;
  }
};

using Block = DeviceBlock;

}  // namespace acclimate::gpu
