// The folder that holds a model's files. libtorch's own loader always uses /tmp, and leaves the files of a killed
// process there for good.

#pragma once

#include "../base/system.hpp"
#include "../values/file.hpp"
#include "text.hpp"

#include <caffe2/serialize/inline_container.h>

#ifndef _WIN32
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#endif

#include <set>
#include <system_error>

namespace tl::aoti {

constexpr const char *models_path = "data/aotinductor/";

[[noreturn]] inline void fail_no_model(const std::string &model, const std::set<std::string> &models) {
  fail(TL_ERROR_FILE, "it has no model \"" + model + "\"; it has: " + c10::Join(", ", models));
}

#ifndef _WIN32

// Returns the names in a folder, or none if it cannot be read.
inline std::set<std::string> names_in(const std::string &path) {
  std::set<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR *)> folder(opendir(path.c_str()), closedir);
  while (const dirent *entry = folder ? readdir(folder.get()) : nullptr) {
    names.insert(entry->d_name);
  }
  names.erase("."), names.erase("..");
  return names;
}

// Returns the folder of a model in an unzipped package. `root` may be the folder above the package's own top folder.
inline std::string find_unzipped(const std::string &root, const std::string &model) {
  std::set<std::string> tops = os::facts(root + "/" + models_path) ? std::set<std::string>{"."} : names_in(root);
  std::vector<std::string> found;
  for (const std::string &top : tops) {
    if (const std::string path = root + "/" + top + "/" + models_path; os::facts(path)) {
      found.push_back(path);
    }
  }
  if (found.size() != 1) {
    fail(TL_ERROR_FILE, c10::str("the folder holds ", found.size(), " unzipped packages",
                                 "\n  help:    name a .pt2 file, or the folder that has ", models_path));
  }
  if (const std::set<std::string> models = names_in(found[0]); models.count(model) == 0) {
    fail_no_model(model, models);
  }
  return os::real_path(found[0] + model);
}

// Fails if the system would refuse to map code from this folder.
inline void check_executable([[maybe_unused]] const std::string &folder, [[maybe_unused]] const char *help) {
#ifdef ST_NOEXEC
  if (struct statvfs mount; statvfs(folder.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    fail(TL_ERROR_FILE, "\"" + folder + "\" is mounted noexec, so no code can run from it\n  help:    " + help);
  }
#endif
}

// A private folder without subfolders, which its process keeps locked. The 1 in its name is the version of this scheme.
class Unpacked {
public:
  explicit Unpacked(const char *chosen) {
    const char *variable = std::getenv("TMPDIR");
    parent_ = chosen != nullptr ? chosen : variable != nullptr && *variable ? variable : "/tmp";
    check_executable(parent_, help);
    remove_abandoned();
    // Another process may take the new folder for an abandoned one, until it is locked.
    do {
      release();
      std::string path = (parent_.empty() ? "" : os::real_path(parent_) + "/" + prefix) + "XXXXXX";
      if (parent_.empty() || mkdtemp(path.data()) == nullptr) {
        fail_unpacking(parent_.empty() ? ENOENT : errno);
      }
      path_ = path, lock_ = open_folder(path);
      if (lock_ < 0 && errno != ENOENT) {
        fail_unpacking(errno);
      }
      flock(lock_, LOCK_EX);
    } while (!os::facts(path_));
  }
  Unpacked(const Unpacked &) = delete;
  ~Unpacked() { release(); }

  const std::string &path() const { return path_; }

  // Copies a member of the package into the folder, under the last part of its name.
  void add(caffe2::serialize::PyTorchStreamReader &archive, const std::string &member) {
    const int file = os::create_new(path_ + "/" + member.substr(member.rfind('/') + 1), 0700);
    if (file < 0) {
      fail_unpacking(errno);
    }
    const std::unique_ptr<const int, void (*)(const int *)> closer(&file, [](const int *open) { os::close(*open); });
    const size_t size = archive.getRecordSize(member);
    std::vector<char> buffer(1 << 20);
    auto chunks = archive.createChunkReaderIter(member, size, buffer.size());
    for (size_t length; (length = chunks.next(buffer.data())) > 0;) {
      for (size_t done = 0; done < length;) {
        const int64_t count = os::write(file, buffer.data() + done, length - done);
        if (count < 0 && errno != EINTR) {
          fail_unpacking(errno);
        }
        done += size_t(std::max<int64_t>(count, 0));
      }
    }
  }

private:
  static constexpr const char *prefix = "tensorlink-package-1-";
  static constexpr const char *help = "choose another folder with TMPDIR or unpack_folder, or load an unzipped package";

  [[noreturn]] void fail_unpacking(int code) const {
    fail(TL_ERROR_FILE, "it cannot be unpacked in \"" + parent_ + "\": " + std::generic_category().message(code) +
                            "\n  help:    " + help);
  }

  static int open_folder(const std::string &path) {
    return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  }

  static void remove(const std::string &path, int folder) {
    for (const std::string &name : names_in(path)) {
      unlinkat(folder, name.c_str(), 0);
    }
    rmdir(path.c_str());
  }

  // A lock ends with its process, so a folder of this user that can be locked has no process any more.
  void remove_abandoned() const {
    for (const std::string &name : names_in(parent_)) {
      if (const int folder = name.rfind(prefix, 0) == 0 ? open_folder(parent_ + "/" + name) : -1; folder >= 0) {
        if (struct stat owner;
            fstat(folder, &owner) == 0 && owner.st_uid == geteuid() && flock(folder, LOCK_EX | LOCK_NB) == 0) {
          remove(parent_ + "/" + name, folder);
        }
        os::close(folder);
      }
    }
  }

  void release() {
    if (lock_ >= 0) {
      remove(path_, lock_);
      os::close(std::exchange(lock_, -1));
    }
  }

  std::string parent_, path_;
  int lock_ = -1;
};

// Unpacks a model, with the constants that lie beside the models. Returns null for a package that only libtorch's
// loader can open: one from before PyTorch 2.8, which has no top folder, or one that has only source code.
inline std::unique_ptr<Unpacked> unpack(const std::shared_ptr<Source> &source, const std::string &model,
                                        const char *parent) {
  std::optional<caffe2::serialize::PyTorchStreamReader> archive;
  tl_error_free(caught([&] { archive.emplace(source); }));
  std::set<std::string> models, members;
  bool has_library = false;
  for (const std::string &member : archive ? archive->getAllRecords() : std::vector<std::string>()) {
    const std::string owner(member.rfind(models_path, 0) == 0 ? before(after(member, models_path), "/") : "");
    if (!owner.empty()) {
      models.insert(owner);
    }
    if (((!owner.empty() && owner == model) || member.rfind("data/constants/", 0) == 0) && member.back() != '/') {
      members.insert(member);
      has_library |= ends_with(member, ".so");
    }
  }
  if (!models.empty() && models.count(model) == 0) {
    fail_no_model(model, models);
  }
  if (!has_library) {
    return nullptr;
  }
  auto folder = std::make_unique<Unpacked>(parent);
  for (const std::string &member : members) {
    folder->add(*archive, member);
  }
  return folder;
}

#endif

} // namespace tl::aoti
