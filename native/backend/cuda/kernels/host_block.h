// The Block of block.h on the host. It runs the items of a phase forwards or backwards: a kernel without
// races gives the same bytes both ways.
#pragma once

#include <vector>

namespace acclimate::gpu {

class HostBlock {
 public:
  HostBlock(int index, int threads, void* shared, bool backwards)
      : index_(index), threads_(threads), shared_(shared), backwards_(backwards) {}

  int index() const { return index_; }

  template <typename T>
  T* shared() const {
    return static_cast<T*>(shared_);
  }

  template <typename F>
  void each(int count, const F& f) const {
    for (int turn = 0; turn < count; ++turn) f(backwards_ ? count - 1 - turn : turn);
  }

  // Folds within each thread first, and so rounds about as a device does.
  template <typename T, typename F, typename Fold>
  T reduce(int count, T first, const F& f, const Fold& fold) const {
    std::vector<T> results(count);
    each(count, [&](int item) { results[item] = f(item); });
    T all = first;
    for (int thread = 0; thread < threads_ && thread < count; ++thread) {
      T own = first;
      for (int item = thread; item < count; item += threads_) own = fold(own, results[item]);
      all = fold(all, own);
    }
    return all;
  }

 private:
  int index_;
  int threads_;
  void* shared_;
  bool backwards_;
};

using Block = HostBlock;

}  // namespace acclimate::gpu
