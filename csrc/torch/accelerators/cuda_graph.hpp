// libtorch's `at::cuda::CUDAGraph`. Its header needs the CUDA toolkit, and no generic interface leads to it, so its
// methods are found by their mangled names. Those names include the parameters' types, so a changed method is missed,
// and never called wrongly.

#pragma once

#include "../base/common.hpp"
#include "../base/system.hpp"

#include <cstddef>
#include <initializer_list>

namespace tl {

class CudaGraph {
public:
  using Pool = std::pair<unsigned long long, unsigned long long>;
  // In CUDA's default mode of capture, an ordinary call of any other thread would spoil it.
  static constexpr int thread_local_mode = 1;

  CudaGraph() { methods().construct(object_, /*keep_graph=*/false); }
  CudaGraph(const CudaGraph &) = delete;
  ~CudaGraph() { methods().destroy(object_); }

  void begin(Pool pool) { methods().begin(object_, pool, thread_local_mode); }
  void end() { methods().end(object_); }
  void replay() { methods().replay(object_); }
  Pool pool() { return methods().pool(object_); }

private:
  struct Methods {
    // Before 2.8 the constructor has no parameter, and ignores the argument.
    void (*construct)(void *, bool);
    void (*destroy)(void *);
    void (*begin)(void *, Pool, int);
    void (*end)(void *);
    void (*replay)(void *);
    Pool (*pool)(void *);
  };

  template <class Method> static void find(Method &method, std::initializer_list<const char *> names) {
    for (const char *name : names) {
      if (void *found = os::function("libtorch_cuda.so", name)) {
        method = reinterpret_cast<Method>(found);
        return;
      }
    }
    fail(TL_ERROR_UNSUPPORTED, c10::str("graphs need a shared libtorch for CUDA on Linux, of release 2.1 or later\n",
                                        "  missing: ", *names.begin()));
  }

  static const Methods &methods() {
    static const Methods all = [] {
      Methods found{};
      find(found.construct, {"_ZN2at4cuda9CUDAGraphC1Eb", "_ZN2at4cuda9CUDAGraphC1Ev"});
      find(found.destroy, {"_ZN2at4cuda9CUDAGraphD1Ev"});
      find(found.begin, {"_ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode"});
      find(found.end, {"_ZN2at4cuda9CUDAGraph11capture_endEv"});
      find(found.replay, {"_ZN2at4cuda9CUDAGraph6replayEv"});
      find(found.pool, {"_ZN2at4cuda9CUDAGraph4poolEv", "_ZNK2at4cuda9CUDAGraph4poolEv"});
      return found;
    }();
    return all;
  }

  // The object's size is not exported. It is a few hundred bytes, so this leaves room for later releases.
  alignas(64) std::byte object_[16384];
};

} // namespace tl
