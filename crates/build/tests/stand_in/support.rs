use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::{Directives, Env, LinkPlan, Result};

pub const LINKERS: [&str; 4] = ["lld", "bfd", "gold", "mold"];

/// A folder to make files in. Its name has a space, a quote, a comma and a letter beyond ASCII.
pub struct Tree(tempfile::TempDir);

impl Tree {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("it's a trée, ").tempdir().unwrap())
    }

    pub fn path(&self, below: &str) -> PathBuf {
        self.0.path().join(below).components().collect()
    }

    pub fn text(&self, below: &str) -> String {
        self.path(below).display().to_string()
    }

    pub fn write(&self, below: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn script(&self, below: &str, body: &str) {
        fs::set_permissions(self.write(below, format!("#!/bin/sh\n{body}\n")), fs::Permissions::from_mode(0o755))
            .unwrap();
    }

    pub fn run(&self, program: &str, args: &[&str]) {
        let output = Command::new(program).args(args).current_dir(self.0.path()).output().unwrap();
        assert!(output.status.success(), "{program} {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// A shared library from C source, with its file name as its SONAME.
    pub fn library(&self, below: &str, source: &str, args: &[&str]) -> PathBuf {
        let path = self.write(below, "");
        self.write("source.c", source);
        let soname = format!("-Wl,-soname,{}", path.file_name().unwrap().display());
        self.run("cc", &[&["-shared", "-fPIC", "source.c", "-o", below, &soname, "-Wl,--no-as-needed"], args].concat());
        path
    }

    /// An archive with one member for each C source. `flags` are `ar`'s.
    pub fn archive(&self, below: &str, flags: &str, compiler: &[&str], members: &[(&str, &str)]) -> PathBuf {
        fs::remove_file(self.write(below, "")).unwrap();
        for (name, source) in members {
            self.write("source.c", source);
            self.write(name, "");
            self.run(compiler[0], &[&compiler[1..], &["-fPIC", "-c", "source.c", "-o", name]].concat());
            self.run("ar", &[flags, below, name]);
        }
        self.path(below)
    }

    /// A stand-in libtorch in the official zip's layout, with `cuda` or without.
    pub fn libtorch(&self, root: &str, version: &str, cuda: bool) -> PathBuf {
        let lib = |name: &str| format!("{root}/lib/lib{name}.so");
        self.library(&lib("c10"), &c10_source(true), &[]);
        self.library(
            &lib("torch_cpu"),
            &format!("const char *version(void) {{ return \"{version}\"; }}"),
            &[&lib("c10")],
        );
        if cuda {
            self.library(&lib("torch_cuda"), "void cuda(void) {}", &[&lib("torch_cpu")]);
        }
        self.headers(&format!("{root}/include"), version);
        self.path(root)
    }

    pub fn headers(&self, include: &str, version: &str) {
        let parts = ["MAJOR", "MINOR", "PATCH"].iter().zip(version.split('.'));
        let text: String = parts.map(|(part, number)| format!("#define TORCH_VERSION_{part} {number}\r\n")).collect();
        self.write(&format!("{include}/torch/csrc/api/include/torch/version.h"), text);
    }

    /// An environment in which nothing of this machine is found.
    pub fn env(&self, vars: &[(&str, &str)]) -> Env {
        fs::create_dir_all(self.path("out")).unwrap();
        let base =
            [("PWD", ""), ("HOME", "home"), ("TENSORLINK_SYSROOT", "sysroot"), ("OUT_DIR", "out"), ("PATH", "bin")];
        let base = base.map(|(name, below)| (name, self.text(below)));
        base.into_iter().chain(vars.iter().map(|(name, value)| (*name, value.to_string()))).collect()
    }

    /// Emits a plan named `demo`, and links a Rust program as cargo would. Gives the program.
    pub fn link(&self, plan: &LinkPlan, env: &Env, main: &str, rustc_args: &[&str]) -> PathBuf {
        let mut directives = Directives::default();
        plan.emit(env, &mut directives).unwrap();
        self.write("main.rs", format!("include!(\"out/demo-anchors.rs\");\n{main}"));
        let directives = directives.to_string();
        let mut args = vec!["main.rs", "--edition=2024", "-Copt-level=1", "-o", "program"];
        for (prefix, flag) in [("cargo::rustc-link-search=", "-L"), ("cargo::rustc-link-lib=", "-l")] {
            args.extend(
                directives.lines().filter_map(|line| line.strip_prefix(prefix)).flat_map(|value| [flag, value]),
            );
        }
        self.run("rustc", &[&args[..], rustc_args].concat());
        self.path("program")
    }
}

/// The one function of libc10 that the build looks at.
pub fn c10_source(cxx11_abi: bool) -> String {
    let string = if cxx11_abi { "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE" } else { "Ss" };
    format!("void _ZN3c106detail14torchCheckFailEPKcS2_jRK{string}(void) {{}}")
}

/// C source that prints a word before `main`.
pub fn announces(word: &str) -> String {
    format!("#include <stdio.h>\n__attribute__((constructor)) static void announce(void) {{ puts(\"{word}\"); }}\n")
}

/// The sorted lines that a program prints in an empty environment; `None` if it fails.
pub fn output(program: &Path) -> Option<Vec<String>> {
    output_with(program, &[])
}

pub fn output_with(program: &Path, vars: &[(&str, &Path)]) -> Option<Vec<String>> {
    // mold returns while a process of its own still has the program open for writing.
    let tries = std::iter::repeat_with(|| Command::new(program).env_clear().envs(vars.iter().copied()).output());
    let is_busy = |outcome: &std::io::Result<_>| {
        let is_busy = outcome.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::ExecutableFileBusy);
        std::thread::sleep(std::time::Duration::from_millis(if is_busy { 50 } else { 0 }));
        is_busy
    };
    let output = tries.take(200).find(|outcome| !is_busy(outcome)).unwrap().unwrap();
    let mut lines: Vec<_> = String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect();
    lines.sort();
    output.status.success().then_some(lines)
}

#[track_caller]
pub fn assert_error<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "no {part:?} in:\n{message}");
    }
}
