// What the work of a graph refers to. The graph keeps all of it alive, since each replay reads and writes that memory.

#pragma once

#include "tensors.hpp"

#include <algorithm>
#include <unordered_map>

namespace tl {

class Captured {
public:
  // The capture that this thread is in, if any.
  static inline thread_local Captured *current = nullptr;

  // Keeps the memory of an input, unless the capture made it. That belongs to the graph's pool, which may reuse it.
  void use(const at::Tensor &tensor) {
    if (!tensor.defined()) {
      return;
    }
    if (!tensor.has_storage()) {
      return keep(tensor);
    }
    const c10::Storage &storage = tensor.storage();
    if (made_.count(storage.unsafeGetStorageImpl()) == 0) {
      used_.emplace(storage.unsafeGetStorageImpl(), Used{storage, storage.data_ptr().get()});
    }
  }

  void note_output(const at::Tensor &tensor) {
    if (tensor.defined() && tensor.is_cuda() && tensor.has_storage()) {
      const c10::Storage &storage = tensor.storage();
      made_.emplace(storage.unsafeGetStorageImpl(), storage.getWeakStorageImpl());
    }
  }

  template <class Owner> void keep(Owner owner) { owners_.push_back(std::make_shared<Owner>(std::move(owner))); }

  // Ends the capture. A tensor that was empty at its first use may have got its memory since.
  void finish() {
    made_.clear();
    for (auto &entry : used_) {
      Used &used = entry.second;
      used.address = used.address == nullptr ? used.storage.data_ptr().get() : used.address;
    }
  }

  bool has_moved() const {
    const auto is_elsewhere = [](const auto &entry) {
      return entry.second.address != nullptr && entry.second.address != entry.second.storage.data_ptr().get();
    };
    return std::any_of(used_.begin(), used_.end(), is_elsewhere);
  }

private:
  struct Used {
    c10::Storage storage;
    const void *address;
  };

  std::unordered_map<const c10::StorageImpl *, Used> used_;
  // The weak references keep the keys from being given to other storages.
  std::unordered_map<const c10::StorageImpl *, c10::weak_intrusive_ptr<c10::StorageImpl>> made_;
  std::vector<std::shared_ptr<void>> owners_;
};

} // namespace tl
