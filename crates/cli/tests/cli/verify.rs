use crate::*;

const RPATH: &str = "-Wl,-rpath,$ORIGIN/gpu/lib";

fn with_cuda() -> Tree {
    let tree = Tree::new();
    tree.torch("gpu", "2.15.0", true);
    tree
}

#[test]
fn a_kept_backend_passes_and_a_dropped_one_fails_only_if_required() {
    let tree = with_cuda();
    tree.cuda_program("kept", "gpu", &[RPATH]);
    tree.program("dropped", "gpu", &[RPATH, "-ltorch_cuda"]);
    tree.tensorlink(&["verify", "kept", "--require", "CUDA, cpu"]).is(0, "kept");
    tree.tensorlink(&["verify", "kept", "--verbose"]).is(0, "kept-verbose");
    tree.tensorlink(&["verify", "dropped", "--require", "cuda"]).is(1, "dropped");
    tree.tensorlink(&["verify", "dropped"]).has(0, &["warning: CUDA is installed, but was not linked"]);
    tree.tensorlink(&["verify", "kept", "--require", "tensorflow:cpu"]).has(1, &["shows no link to TensorFlow"]);
    tree.tensorlink(&["verify", "kept", "--require", ""]).has(2, &["use any of cpu, cuda"]);

    let json = tree.tensorlink(&["verify", "--json", "--require=cuda", "kept", "dropped", "absent"]).has(2, &[]).json();
    let cuda = |index: usize| &json["files"][index]["libraries"][0]["backends"][1]["registered"];
    assert_eq!((cuda(0), cuda(1)), (&"yes".into(), &"no".into()));
    assert_eq!(json["files"][1]["findings"][0]["code"], "dropped");
    assert_eq!(json["files"][2]["error"]["message"], "cannot read absent");
}

#[test]
fn colour_is_only_for_terminals() {
    let tree = with_cuda();
    tree.cuda_program("app", "gpu", &[RPATH]);
    assert!(!tree.tensorlink(&["verify", "app"]).stdout.contains('\x1b'));
    assert!(
        tree.said(tree.command(&["verify", "app"]).env("CLICOLOR_FORCE", "1")).stdout.contains("\x1b[32mregistered")
    );
}

#[test]
fn what_is_missing_is_named_with_who_needs_it() {
    let tree = with_cuda();
    tree.program("lost", "gpu", &["-Wl,--no-as-needed", &tree.library("gone/libgone.so", "", &[]).to_string_lossy()]);
    tree.tensorlink(&["verify", "lost", "--require=cuda", "--library-path=gpu/lib"]).is(1, "missing-library");

    tree.write("new.map", "V2 { global: *; };");
    tree.write("old.map", "V1 { global: *; };");
    tree.library("dep/libdep.so", "void _ZN3app4workEi(void) {}", &["-Wl,--version-script=new.map"]);
    tree.write("user.c", "void _ZN3app4workEi(void); int main(void) { _ZN3app4workEi(); }");
    tree.run("cc", &["user.c", "-o", "user", "dep/libdep.so", "-Wl,-rpath,$ORIGIN/dep"]);
    tree.tensorlink(&["verify", "user"]).has(0, &["It shows no link to libtorch or TensorFlow"]);
    tree.library("dep/libdep.so", "void _ZN3app4workEi(void) {}", &["-Wl,--version-script=old.map"]);
    tree.tensorlink(&["verify", "user"]).is(1, "missing-version");
    tree.library("dep/libdep.so", "void other(void) {}", &["-Wl,--version-script=new.map"]);
    tree.tensorlink(&["verify", "user"]).is(1, "missing-symbol");
}

#[test]
fn a_cpu_copy_of_another_release_shadows_the_one_built_against() {
    let tree = with_cuda();
    tree.torch("cpu", "2.13.0", false);
    tree.cuda_program("app", "gpu", &[]);
    tree.said(tree.command(&["verify", "app", "--require=cuda"]).env("LD_LIBRARY_PATH", "cpu/lib:gpu/lib"))
        .is(1, "shadowed");
    tree.tensorlink(&["verify", "app", "--require=cuda", "--library-path=gpu/lib:cpu/lib"]).has(0, &[]);
    for library_path in ["$ORIGIN/cpu/lib:gpu/lib", "/absent;cpu/lib;gpu/lib"] {
        tree.tensorlink(&["verify", "app", "--library-path", library_path]).has(1, &["but loads 2.13.0"]);
    }
    tree.program("plain", "cpu", &["-Wl,-rpath,$ORIGIN/cpu/lib"]);
    tree.tensorlink(&["verify", "plain", "--require=cuda"]).is(1, "not-installed");
}

#[test]
fn two_copies_of_libtorch_and_of_openmp() {
    let tree = with_cuda();
    let openmp = "int omp_get_num_threads(void) { return 1; }";
    let others = [("libc10-0a1b2c3d.so", ""), ("libgomp-12345678.so.1", openmp), ("libiomp5.so", openmp)];
    let others =
        others.map(|(name, source)| tree.library(&format!("gpu/lib/{name}"), source, &[]).display().to_string());
    tree.cuda_program("app", "gpu", &[RPATH, &others[0], &others[1], &others[2]]);
    tree.tensorlink(&["verify", "app"]).is(1, "two-copies");
}

#[test]
fn run_reads_the_live_registry_and_never_reaches_main() {
    let tree = with_cuda();
    tree.cuda_program("app", "gpu", &[RPATH]);
    tree.library("plugin.so", "", &["-Lgpu/lib", "-ltorch_cuda", RPATH]);
    for file in ["app", "plugin.so"] {
        tree.tensorlink(&["verify", file, "--run", "--require=cuda"]).has(0, &["hooks yes, kernels yes; seen running"]);
    }
    tree.write("marks.c", "int creat(const char *, int); int main(void) { return creat(\"ran\", 0600) < 0; }");
    tree.run("cc", &["marks.c", "-o", "marks"]);
    tree.run("cc", &["marks.c", "-static", "-o", "whole"]);
    tree.tensorlink(&["verify", "marks", "--run"]).has(0, &[]);
    tree.tensorlink(&["verify", "whole", "--run"]).has(2, &["cannot stop whole before its main"]);
    assert!(!tree.path("ran").exists());

    // This library has the symbol that `verify` looks for, but registers no guard.
    tree.library("gpu/lib/libc10_cuda.so", "void _ZN3c104cuda12device_countEv(void) {}", &[]);
    tree.tensorlink(&["verify", "app", "--require=cuda"]).has(0, &[]);
    tree.tensorlink(&["verify", "app", "--require=cuda", "--run"])
        .has(1, &["the running process lacks the guard of CUDA"]);
    tree.library(
        "gpu/lib/libc10_cuda.so",
        "void abort(void); __attribute__((constructor)) static void f(void) { abort(); }",
        &[],
    );
    tree.tensorlink(&["verify", "app", "--run"]).has(1, &["does not get as far as its main", "SIGABRT"]);
}

#[test]
fn what_cannot_be_known_fails_a_requirement() {
    let tree = with_cuda();
    tree.cuda_program("app", "gpu", &[RPATH, "-Wl,-rpath,/opt/$PLATFORM"]);
    let mut bytes = fs::read(tree.path("gpu/lib/libtorch_cuda.so")).unwrap();
    // No section headers, as after `sstrip`.
    bytes[0x28..0x30].fill(0);
    bytes[0x3c..0x40].fill(0);
    tree.write("gpu/lib/libtorch_cuda.so", bytes);
    tree.tensorlink(&["verify", "app"]).has(0, &[]);
    tree.tensorlink(&["verify", "app", "--require=cuda"]).is(1, "unknown");
}

/// Source code with libtorch's class names. A static initializer constructs the CUDA guard only if `REGISTER` is set.
pub const STATIC: &str = "
namespace c10 {
struct UndefinedTensorImpl { virtual ~UndefinedTensorImpl(); }; UndefinedTensorImpl::~UndefinedTensorImpl() {}
enum class DeviceType : char { CPU };
namespace impl {
struct Guard { virtual int type() const = 0; }; Guard *device_guard_impl_registry[32];
template <DeviceType> struct NoOpDeviceGuardImpl : Guard { int type() const override { return 0; } };
}
namespace cuda::impl { struct CUDAGuardImpl : c10::impl::Guard { int type() const override { return 1; } }; }
}
using namespace c10;
static bool cpu = impl::device_guard_impl_registry[0] = new impl::NoOpDeviceGuardImpl<DeviceType::CPU>;
#ifdef REGISTER
static bool gpu = impl::device_guard_impl_registry[1] = new cuda::impl::CUDAGuardImpl;
#endif
extern \"C\" int puts(const char *);
impl::Guard *volatile used; UndefinedTensorImpl *volatile undefined;
int main() { used = new cuda::impl::CUDAGuardImpl; undefined = new UndefinedTensorImpl; return puts(\"RegisterCPU.cpp\") < 0; }";

#[test]
fn a_static_guard_counts_only_if_an_initializer_constructs_it() {
    let tree = Tree::new();
    tree.write("static.cpp", STATIC);
    let builds: [(&str, &[&str]); 6] = [
        ("g++", &["-O0", "-fuse-ld=bfd", "-Wl,-z,pack-relative-relocs"]),
        ("g++", &["-O2", "-fuse-ld=gold", "-fno-pic", "-no-pie"]),
        ("g++", &["-O0", "-fuse-ld=mold", "-fPIC", "-shared"]),
        ("clang++", &["-O0", "-fuse-ld=lld", "-fPIC", "-shared"]),
        ("g++", &["-O0", "-fuse-ld=bfd", "-fPIC", "-shared", "-fcf-protection"]),
        ("clang++", &["-O2", "-fuse-ld=mold", "-fPIC", "-no-pie"]),
    ];
    for ((compiler, flags), (define, guard)) in
        builds.into_iter().flat_map(|build| [(build, ("-DREGISTER", "yes")), (build, ("-DUSE", "no"))])
    {
        tree.run(compiler, &[&["-std=c++17", "-s", "static.cpp", "-o", "app", define], flags].concat());
        let json = tree.tensorlink(&["verify", "app", "--json", "--require=cpu"]).has(0, &[]).json();
        let library = &json["files"][0]["libraries"][0];
        assert_eq!(
            (&library["static"], &library["backends"][1]["guard"]),
            (&true.into(), &guard.into()),
            "{compiler} {flags:?}"
        );
    }
    tree.run("g++", &["-std=c++17", "static.cpp", "-o", "app", "-DREGISTER"]);
    tree.tensorlink(&["verify", "app", "--run"])
        .has(0, &["guard yes, hooks no, kernels no; seen running", "CUDA was not linked whole"]);
    tree.tensorlink(&["verify", env!("CARGO_BIN_EXE_cargo-tensorlink")]).has(0, &["shows no link"]);
}

#[test]
fn tensorflow_for_the_cpu_shadows_one_for_cuda() {
    let tree = Tree::new();
    let source = "void TF_NewSession(void) {} const char *TF_Version(void) { return \"2.22.0\"; }";
    tree.library("cpu/libtensorflow.so.2", source, &["-O2"]);
    tree.library(
        "gpu/libtensorflow.so.2",
        &format!("{source} __attribute__((section(\".nv_fatbin\"))) const int code = 1;"),
        &["-O2"],
    );
    tree.write("main.c", "void TF_NewSession(void); int main(void) { TF_NewSession(); }");
    tree.run("cc", &["main.c", "-o", "app", "gpu/libtensorflow.so.2"]);
    tree.tensorlink(&["verify", "app", "--library-path=gpu:cpu"])
        .has(0, &["TensorFlow 2.22.0+cuda", "cuda  registered"]);
    tree.tensorlink(&["verify", "app", "--require=cuda", "--library-path=cpu:gpu"]).is(1, "tensorflow-shadowed");
}

#[test]
fn an_image_has_its_own_cache_and_its_links_stay_inside() {
    let tree = Tree::new();
    tree.torch("image/opt/real", "2.15.0", true);
    tree.cuda_program("image/app", "image/opt/real", &[]);
    symlink("/opt/real", tree.path("image/opt/torch")).unwrap();
    let verify = || tree.tensorlink(&["verify", "-v", "/app", "--root=image", "--require=cuda"]);
    verify().has(1, &["ld-linux", "libtorch_cuda.so, libtorch_cpu.so, libc.so.6 are missing"]);

    let program = cargo_tensorlink::verify::Program::resolve("/bin/true".as_ref(), &Default::default()).unwrap();
    for object in program.objects().skip(1) {
        tree.write(&format!("image{}", object.path().display()), object.bytes());
    }
    tree.write("image/etc/ld.so.conf", "/opt/torch/lib\n");
    tree.run("/sbin/ldconfig", &["-r", "image"]);
    verify().has(
        0,
        &[
            "libtorch_cuda.so in [ROOT]/image/opt/torch/lib (ld.so.cache)",
            "libc10.so in [ROOT]/image/opt/torch/lib (RPATH)",
        ],
    );
}

#[test]
fn a_stand_in_for_a_function_of_tch_that_libtorch_lacks_fails_but_can_be_bundled() {
    use tensorlink_locate::torch::unavailable::{UNUSED, heading};
    let tree = Tree::new();
    tree.torch("torch", "2.15.0", false);
    let program = |messages: &[&str]| {
        let note = |(index, message)| format!("const char note{index}[] = {:?};", heading() + message);
        tree.write("notes.c", messages.iter().copied().enumerate().map(note).collect::<String>());
        tree.program("app", "torch", &["notes.c", "-Wl,-rpath,$ORIGIN/torch/lib"]);
    };
    program(&["`qr` is unavailable"]);
    tree.tensorlink(&["verify", "app"]).has(1, &["error: it calls functions of tch", "`qr` is unavailable"]);
    tree.tensorlink(&["bundle", "app", "--out=dist"]).has(0, &["warning: it calls functions of tch"]);
    program(&["`qr` is unavailable", UNUSED]);
    tree.tensorlink(&["verify", "app"]).has(0, &["warning: cannot tell whether it calls"]);
}
