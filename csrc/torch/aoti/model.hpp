// A loaded model: libtorch's runner, and what is known about the code that it runs.

#pragma once

#include "../values/values.hpp"
#include "fit.hpp"
#include "folder.hpp"
#include "guard.hpp"
#include "signature.hpp"

#include <c10/core/DeviceGuard.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <mutex>

namespace tl::aoti {

class Model {
public:
  Model(const std::string &path, const tl_package_options &options) {
    const std::string name = options.model == nullptr ? "model" : TL_TEXT(options.model);
    const std::optional<os::Facts> facts = os::facts(path);
    const auto source = facts && facts->is_folder ? nullptr : std::make_shared<Source>(path);
    if (source) {
      require_model(*source, TL_MODEL_AOTI);
    }
    prepare_for_native_code("an AOTInductor package", false);
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    try {
      if (!load_own_way(path, source, name, options)) {
        load_through_libtorch(path, source != nullptr, name, options);
      }
    } catch (const Failure &failure) {
      fail(failure.kind, "cannot load \"" + path + "\": " + failure.message);
    } catch (const c10::OutOfMemoryError &) {
      throw;
    } catch (const std::exception &error) {
      fail_model('"' + path + '"', error);
    }
    warn(path);
  }

  // Makes the model's GPU the current device, as its compiled code assumes.
  c10::OptionalDeviceGuard on_device() const {
    return c10::OptionalDeviceGuard(device.is_cpu() ? std::nullopt : std::optional(device));
  }

  torch::inductor::AOTIModelContainerRunner *runner = nullptr;
  Metadata metadata;
  Signature signature;
  ThreadLimits thread_limits;
  c10::Device device = c10::kCPU;
  bool has_weights = true;
  // The runtime that PyTorch compiled into packages before 2.8 may free memory that it does not own.
  bool can_set_weights = true;
  // Such kernels report a division by zero through a variable that all the kernels in the process share.
  bool divides_integers = false;

private:
  static std::string text_of(const std::string &path) {
    if (!os::facts(path)) {
      return {};
    }
    const Source file(path);
    return file.text(0, file.size());
  }

  // The wrapper's source and the metadata have the library's name, with other endings.
  void read_wrapper(const std::string &library) {
    const std::string stem = library.substr(0, library.rfind('.'));
    code_ = text_of(stem + ".cpp");
    signature = Signature(code_);
    can_set_weights = contains(code_, "AOTInductorModelContainerExtractConstantsMap");
    has_weights = signature.has_weights() || os::facts(stem + "_weights.blob");
    metadata = read_metadata(text_of(stem + "_metadata.json"));
  }

#ifdef _WIN32

  bool load_own_way(const std::string &, const std::shared_ptr<Source> &, const std::string &,
                    const tl_package_options &) {
    return false;
  }

  bool read_kernels(const std::string &) { return false; }

#else

  // Adds the kernels' source to the wrapper's. Returns whether the folder has compiled kernels for one kind of GPU.
  bool read_kernels(const std::string &folder) {
    bool has_cubins = false;
    for (const std::string &name : names_in(folder)) {
      code_ += ends_with(name, ".kernel.cpp") ? text_of(folder + "/" + name) : "";
      has_cubins |= ends_with(name, ".cubin");
    }
    thread_limits = ThreadLimits(code_);
    divides_integers =
        contains(code_, "integer_div_error") && (contains(code_, "_integral(") || contains(code_, " mod("));
    may_abort_ = contains(code_, "index out of bounds") && contains(code_, "#pragma omp parallel");
    return has_cubins;
  }

  bool load_own_way(const std::string &path, const std::shared_ptr<Source> &source, const std::string &name,
                    const tl_package_options &options) {
    if (source && !(unpacked_ = unpack(source, name, options.unpack_folder))) {
      return false;
    }
    const std::string folder = source ? unpacked_->path() : find_unzipped(path, name);
    const std::set<std::string> names = names_in(folder);
    // Kernels of Triton for the CPU are further libraries, which have no metadata.
    const auto is_library = [](const std::string &name) { return ends_with(name, ".so"); };
    const auto file = std::find_if(names.begin(), names.end(), [&](const std::string &name) {
      return is_library(name) && names.count(name.substr(0, name.rfind('.')) + "_metadata.json") > 0;
    });
    if (file == names.end()) {
      fail(TL_ERROR_FILE, "it has no compiled library with metadata\n  help:    unzip all of the package; if it has "
                          "only source code, load the .pt2 file");
    }
    const std::string library = folder + "/" + *file;
    read_wrapper(library);
    if (metadata.count("AOTI_DEVICE_KEY") == 0) {
      fail(TL_ERROR_FILE, "its metadata names no device\n  help:    compile it again");
    }
    device = chosen_device(metadata, options.device_index, read_kernels(folder));
    if (const std::string misfit = processor_misfit(metadata, code_); !misfit.empty()) {
      // Most packages for GPUs have no code that needs the instructions of the processor that compiled them.
      if (device.is_cpu() || !contains(misfit, "instructions")) {
        fail(TL_ERROR_UNSUPPORTED, misfit);
      }
      TORCH_WARN("the package \"", path, "\" may end the process: ", misfit);
    }
    if (!source) {
      check_executable(folder, "move the package to another folder");
      check_not_replaced(library);
      if (contains(text_of(folder + "/custom_objs_config.json"), "custom_obj_0") && names.count("custom_obj_0") == 0) {
        fail(TL_ERROR_FILE,
             "its objects are not beside its library\n  help:    copy the files of data/constants to \"" + folder +
                 "\"");
      }
    }
    check_whole_library(Source(library));
    start(library, folder, size_t(options.runners));
    // A loaded library needs no file. Only kernels in files of their own are read later, when they first run.
    if (device.is_cpu() && std::count_if(names.begin(), names.end(), is_library) == 1) {
      unpacked_.reset();
    }
    return true;
  }

  // The system never unloads such a library, and would hand out the old one for a new file at the same path.
  static void check_not_replaced(const std::string &library) {
    static std::map<std::string, std::tuple<ino_t, off_t, time_t>> loaded;
    struct stat file {};
    stat(library.c_str(), &file);
    const std::tuple identity(file.st_ino, file.st_size, file.st_mtime);
    if (loaded.count(library) > 0 && loaded[library] != identity && os::is_loaded(library)) {
      fail(TL_ERROR_FILE, "this process has loaded another package from that folder"
                          "\n  help:    unzip each package into a folder of its own");
    }
    loaded[library] = identity;
  }

  void start(const std::string &library, const std::string &folder, size_t runners) {
    // This binds every import, so that a missing function is found now and not in the middle of a request.
    const std::unique_ptr<void, int (*)(void *)> handle(dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL), dlclose);
    if (handle == nullptr) {
      const std::string reason = dlerror(), symbol = text_after(reason, "undefined symbol: ", ",\n");
      if (symbol.empty()) {
        fail(TL_ERROR_FILE, reason + "\n  help:    install what it lacks, or compile it on a system like this one");
      }
      fail(TL_ERROR_UNSUPPORTED, "it needs " + symbol + ", which libtorch " + tl_built_version() + "+" +
                                     tl_built_variant() + " lacks\n  help:    compile it with that release of PyTorch");
    }
    is_guarded_ = guard_library(library, !signature.is_complete());
    const auto &factories = torch::inductor::getAOTIModelRunnerRegistry();
    const auto factory = factories.find(metadata["AOTI_DEVICE_KEY"]);
    if (factory == factories.end()) {
      fail(TL_ERROR_UNSUPPORTED, "this libtorch cannot run packages for " + metadata["AOTI_DEVICE_KEY"]);
    }
    // The model makes its GPU the current one.
    const c10::OptionalDeviceGuard guard = on_device();
    own_runner_ = create(factory->second, library, runners, folder);
    runner = own_runner_.get();
    if (const std::string blob = library.substr(0, library.rfind('.')) + "_weights.blob"; os::facts(blob)) {
#if TL_TORCH_AT_LEAST(2, 10)
      runner->update_constant_buffer_from_blob(blob);
#else
      fail_too_old("a package with its weights in a blob", "2.10");
#endif
    }
  }

  // Later releases have one more parameter, which would turn off the runner's locks.
  template <class Factory>
  std::unique_ptr<torch::inductor::AOTIModelContainerRunner> create(Factory factory, const std::string &library,
                                                                    size_t runners, const std::string &folder) const {
    const std::string place = device.is_mps() ? "mps" : device.str();
    if constexpr (std::is_invocable_v<Factory, std::string, size_t, std::string, std::string>) {
      return factory(library, runners, place, folder);
    } else {
      return factory(library, runners, place, folder, false);
    }
  }

  std::unique_ptr<Unpacked> unpacked_;

#endif

  template <class Loader = torch::inductor::AOTIModelPackageLoader>
  void load_through_libtorch(const std::string &path, bool is_file, const std::string &name,
                             const tl_package_options &options) {
    constexpr bool has_runners = std::is_constructible_v<Loader, std::string, std::string, bool, size_t>;
    if (!is_file || options.unpack_folder || (!has_runners && options.runners > 1)) {
      fail(TL_ERROR_UNSUPPORTED, "only libtorch's own loader can open it here, and that lacks these options"
                                 "\n  help:    on Linux or macOS, unzip the package and load the folder");
    }
    // The loader takes the current GPU. Index 0 is also the default for a package that needs none.
    c10::OptionalDeviceGuard guard;
    if (options.device_index >= 0 && usable_devices(TL_DEVICE_CUDA) > 1) {
      guard.reset_device(to_usable_device({TL_DEVICE_CUDA, options.device_index}));
    }
    const std::vector<std::string> earlier = os::loaded_files();
    if constexpr (has_runners) {
      loader_ = std::make_unique<Loader>(path, name, false, size_t(options.runners));
    } else {
      loader_ = std::make_unique<Loader>(path, name);
    }
    runner = loader_->get_runner();
    for (const std::string &library : os::loaded_files()) {
      if (contains(library, "aotinductor") && std::find(earlier.begin(), earlier.end(), library) == earlier.end()) {
        read_wrapper(library);
        read_kernels(library.substr(0, library.find_last_of("/\\")));
        is_guarded_ = guard_library(library, !signature.is_complete());
      }
    }
    const auto known = loader_->get_metadata();
    metadata = Metadata(known.begin(), known.end());
    device = chosen_device(metadata, options.device_index, false);
  }

  // Says which bad inputs can still end the process.
  void warn(const std::string &path) {
    const std::string code = std::exchange(code_, {}), start = "the package \"" + path + "\" ";
    if (!signature.is_complete()) {
      TORCH_WARN(start, "does not say which inputs it takes, so wrong ones can end the process",
                 "\n  help:    compile it with a newer PyTorch, and keep its .cpp files");
    }
    if (!device.is_cpu() && contains(code, "index out of bounds")) {
      TORCH_WARN(start, "checks indices on the GPU, where a bad one makes every later call fail",
                 "\n  help:    check the indices before each call, or clamp them in the model");
    } else if (!is_guarded_ && may_abort_ && device.is_cpu()) {
      TORCH_WARN(start, "may check indices in parallel loops, where a bad one ends the process",
                 "\n  help:    compile it with the option cpp.threads=1, or with g++ for Linux");
    }
  }

  // The source of the wrapper and the kernels, while the model is being loaded.
  std::string code_;
  // Until the kernels have been read, they are taken to check indices in parallel loops.
  bool is_guarded_ = false, may_abort_ = true;
  std::unique_ptr<torch::inductor::AOTIModelContainerRunner> own_runner_;
  std::unique_ptr<torch::inductor::AOTIModelPackageLoader> loader_;
};

} // namespace tl::aoti
