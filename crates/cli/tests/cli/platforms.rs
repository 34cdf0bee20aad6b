//! `verify` on files for Windows and macOS.

use crate::*;

const SIN: &str = "namespace at { class Tensor {}; namespace cpu { API Tensor sin(const Tensor &t) { return t; } } }";
const CALLS_SIN: &str = "namespace at { class Tensor {}; namespace cpu { Tensor sin(const Tensor &); } }
    int main() { at::cpu::sin({}); return 0; }";

/// A program that calls the CPU's library, in each format.
pub fn programs(tree: &Tree) -> [&'static str; 2] {
    tree.pe("sdk/KERNEL32.dll", "API void system() {}", &[]);
    tree.pe("cuda/c10.dll", "void system(); API void c10() { system(); }", &["sdk/KERNEL32.lib"]);
    tree.pe("cuda/torch_cpu.dll", &format!("void c10(); API void use() {{ c10(); }} {SIN}"), &["cuda/c10.lib"]);
    tree.pe("cuda/torch_cuda.dll", "API void cuda() {}", &[]);
    tree.pe("bin/app.exe", CALLS_SIN, &["cuda/torch_cpu.lib"]);

    tree.mach_o("lib/libc10.dylib", "@rpath/libc10.dylib", "void c10() {}", &[]);
    tree.mach_o("gone/libweak.dylib", "/absent/libweak.dylib", "", &[]);
    let needs = ["lib/libc10.dylib", "-weak_library", "gone/libweak.dylib"];
    tree.mach_o("lib/libtorch_cpu.dylib", "@rpath/libtorch_cpu.dylib", SIN, &needs);
    tree.mach_o("bin/app", "", CALLS_SIN, &["lib/libtorch_cpu.dylib", "-rpath", "@executable_path/../lib"]);
    ["bin/app.exe", "bin/app"]
}

#[test]
fn a_dll_is_looked_for_beside_the_program_then_in_windows_then_on_path() {
    let tree = Tree::new();
    let [program, _] = programs(&tree);
    let verify = |more: &[&str]| tree.tensorlink(&[&["verify", "--verbose", program], more].concat());
    verify(&[]).is(1, "windows-missing");
    verify(&["--library-path=cuda", "--require=cuda", "--all"]).is(1, "windows-dropped");
    verify(&["--library-path=cuda", "--run"]).has(2, &["only on Linux"]);

    fs::copy(tree.path("cuda/c10.dll"), tree.write("Windows/System32/c10.dll", "")).unwrap();
    verify(&["--library-path=/cuda", "--root=."]).has(1, &["two installs", "System32/c10.dll"]);
    // Windows does not search the folder of the DLL that has the import.
    tree.pe("bin/TORCH_CPU.dll", "API void other() {}", &[]);
    verify(&["--library-path=cuda"]).has(1, &["TORCH_CPU.dll in [ROOT]/bin (beside the program)", "?sin@cpu@at@@"]);
}

#[test]
fn a_dylib_is_found_by_inherited_run_paths_unless_the_variable_overrides_it() {
    let tree = Tree::new();
    let [_, program] = programs(&tree);
    tree.tensorlink(&["verify", "--verbose", program, "--require=cpu"]).has(0, &["libc10.dylib in [ROOT]/lib (RPATH)"]);
    tree.mach_o("old/libtorch_cpu.dylib", "@rpath/libtorch_cpu.dylib", "void other() {}", &[]);
    let said = tree.tensorlink(&["verify", "--verbose", program, "--library-path=old"]);
    said.has(1, &["[ROOT]/old (DYLD_LIBRARY_PATH)", "at::cpu::sin(at::Tensor const&)"]);

    // A universal file, with the right part second.
    let part = fs::read(tree.path("lib/libc10.dylib")).unwrap();
    let header = [0xcafe_babe, 2, 0x100_0007, 3, 48, 0, 0, 0x100_000c, 0, 4096, part.len() as u32, 12];
    let mut universal: Vec<_> = header.iter().flat_map(|word| word.to_be_bytes()).collect();
    universal.resize(4096, 0);
    tree.write("lib/libc10.dylib", [universal, part].concat());
    tree.tensorlink(&["verify", "--verbose", program]).has(0, &["libc10.dylib in"]);
    fs::remove_file(tree.path("lib/libc10.dylib")).unwrap();
    tree.tensorlink(&["verify", "--verbose", program])
        .has(1, &["@rpath/libc10.dylib is missing", "libtorch_cpu.dylib"]);
}
