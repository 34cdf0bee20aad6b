//! STAND-IN files for Windows and macOS, which clang and lld make with no SDK.

use super::Tree;
use std::path::PathBuf;
use std::process::Command;

pub const WINDOWS: (&str, &str) = ("TARGET", "x86_64-pc-windows-msvc");
pub const MACOS: (&str, &str) = ("TARGET", "aarch64-apple-darwin");

impl Tree {
    /// A DLL with its import library, or a program if its name ends in `.exe`. `API` exports a function.
    pub fn pe(&self, below: &str, source: &str, args: &[&str]) -> PathBuf {
        let path = self.write(below, "");
        self.write("source.cpp", format!("#define API __declspec(dllexport)\n{source}"));
        self.run(
            "clang",
            &["--target=x86_64-pc-windows-msvc", "-fno-exceptions", "-c", "source.cpp", "-o", "source.obj"],
        );
        let kind = if below.ends_with(".exe") { ["/entry:main", "/subsystem:console"] } else { ["/dll", "/noentry"] };
        self.run("lld-link", &[&kind[..], &["/nodefaultlib", "source.obj", &format!("/out:{below}")], args].concat());
        path
    }

    /// A dylib with this install name, or a program for none.
    pub fn mach_o(&self, below: &str, install_name: &str, source: &str, args: &[&str]) -> PathBuf {
        let path = self.write(below, "");
        self.write("source.cpp", format!("#define API\n{source}"));
        self.run("clang", &["--target=arm64-apple-macos11", "-fno-exceptions", "-c", "source.cpp", "-o", "source.o"]);
        self.write(
            "system.tbd",
            "--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: /usr/lib/libSystem.B.dylib\n\
             exports:\n  - targets: [ arm64-macos ]\n    symbols: [ dyld_stub_binder, __tlv_bootstrap ]\n...\n",
        );
        let kind: &[&str] = if install_name.is_empty() { &[] } else { &["-dylib", "-install_name", install_name] };
        let common =
            ["-arch", "arm64", "-platform_version", "macos", "11", "11", "source.o", "system.tbd", "-o", below];
        // Rust's own: Debian's is too old for thread-local symbols in a text stub.
        let lib_dir = Command::new("rustc").args(["--print", "target-libdir"]).output().unwrap().stdout;
        let lld = format!("{}/../bin/rust-lld", String::from_utf8(lib_dir).unwrap().trim());
        self.run(&lld, &[&["-flavor", "darwin"], &common[..], kind, args].concat());
        path
    }
}
