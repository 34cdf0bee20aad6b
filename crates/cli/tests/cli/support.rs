use crate::Tree;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

pub const CPU: &str = "_ZN2at3cpu3sinERKNS_6TensorE";

/// A run's output, with the tree's folder replaced by `[ROOT]`.
pub struct Said {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Said {
    #[track_caller]
    pub fn has(&self, code: i32, parts: &[&str]) -> &Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.code, code, "{all}");
        parts.iter().for_each(|part| assert!(all.contains(part), "no {part:?} in:\n{all}"));
        self
    }

    #[track_caller]
    pub fn is(&self, code: i32, snapshot: &str) {
        self.has(code, &[]);
        let expected =
            snapbox::Data::read_from(&Path::new("tests/cli/snapshots").join(snapshot).with_extension("txt"), None);
        snapbox::Assert::new().action_env("SNAPSHOTS").eq(format!("{}{}", self.stdout, self.stderr), expected);
    }

    pub fn json(&self) -> Value {
        let value: Value = serde_json::from_str(&self.stdout).unwrap();
        assert_eq!((&value["format"], &value["ok"]), (&1.into(), &(self.code == 0).into()));
        value
    }
}

impl Tree {
    /// Returns the command, with an environment that hides the host's libraries.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-tensorlink"));
        command.arg("tensorlink").args(args).current_dir(self.path("")).env_clear();
        let own = [("PWD", ""), ("HOME", "home"), ("TENSORLINK_SYSROOT", "sysroot"), ("PKG_CONFIG_LIBDIR", "none")];
        command.envs(own.map(|(name, below)| (name, self.path(below))));
        for (name, default) in [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")] {
            command.env(
                name,
                std::env::var_os(name).unwrap_or_else(|| std::env::home_dir().unwrap().join(default).into()),
            );
        }
        command.env("PATH", format!("{}:{}", self.text("bin"), std::env::var("PATH").unwrap()));
        command
    }

    pub fn said(&self, command: &mut Command) -> Said {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().replace(&self.text(""), "[ROOT]");
        Said { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn tensorlink(&self, args: &[&str]) -> Said {
        self.said(&mut self.command(args))
    }

    /// A stand-in libtorch whose guards enter a registry as the real ones do.
    pub fn torch(&self, root: &str, version: &str, cuda: bool) {
        self.libtorch(root, version, false);
        let lib = |name: &str| format!("{root}/lib/lib{name}.so");
        let registry = "void *_ZN3c104impl26device_guard_impl_registryE[32];";
        let guard = |index| {
            format!(
                "extern {registry} __attribute__((constructor)) static void enrol(void) {{ _ZN3c104impl26device_guard_impl_registryE[{index}] = enrol; }}"
            )
        };
        let library = |name, source: String, needs: &[&str]| {
            let needs: Vec<_> =
                needs.iter().map(|name| lib(name)).chain(["-Wl,--disable-new-dtags,-rpath,$ORIGIN".into()]).collect();
            self.library(&lib(name), &source, &needs.iter().map(String::as_str).collect::<Vec<_>>());
        };
        library("c10", crate::tree::c10_source(true) + registry, &[]);
        library("torch_cpu", format!("const char *{CPU}(void) {{ return \"{version}\"; }} {}", guard(0)), &["c10"]);
        if cuda {
            library("c10_cuda", format!("void _ZN3c104cuda12device_countEv(void) {{}} {}", guard(1)), &["c10"]);
            let source =
                "void _ZN2at4cuda26getCurrentDevicePropertiesEv(void) {} void _ZN2at4cuda3sinERKNS_6TensorE(void) {}";
            library("torch_cuda", source.into(), &["c10_cuda", "torch_cpu"]);
        }
        self.write(&format!("{root}/build-version"), format!("{version}+{}\n", if cuda { "cu130" } else { "cpu" }));
    }

    /// A program that prints the version of its libtorch, and was compiled with the headers in `root`.
    pub fn program(&self, name: &str, root: &str, args: &[&str]) {
        let header = self.text(&format!("{root}/include/c10/core/Device.h"));
        let main =
            format!("int main(int count, char **words) {{ puts(count > 1 ? \"{header}\" : {CPU}()); return 0; }}");
        self.write("main.c", format!("int puts(const char *); const char *{CPU}(void); {main}"));
        let (search, needs) = (format!("-L{root}/lib"), format!("-Wl,-rpath-link,{root}/lib"));
        self.run("cc", &[&["main.c", "-o", name, &search, &needs, "-Wl,--as-needed"], args, &["-ltorch_cpu"]].concat());
    }

    /// Builds a program like `program` does, but with `libtorch_cuda.so` kept in `DT_NEEDED` by its bare name.
    pub fn cuda_program(&self, name: &str, root: &str, args: &[&str]) {
        self.program(name, root, &[&["-Wl,--no-as-needed", "-ltorch_cuda"], args].concat());
    }
}
