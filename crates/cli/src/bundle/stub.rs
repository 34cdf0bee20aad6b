//! Makes the small library that takes the place of one which is left out. Each of its functions fails with a message.

use super::omission::imports_of;
use super::patch::Patchelf;
use crate::{Error, Result, process};
use object::read::elf::{FileHeader, Sym};
use object::{Endianness, elf};
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::rc::Rc;
use tensorlink_build::{Part, cc};
use tensorlink_inspect::{Format, SharedObject};
use tensorlink_locate::files::{soname, stem_of};

#[derive(Debug, Clone)]
pub struct Stub {
    pub original: Rc<SharedObject>,
    part: &'static Part,
    symbols: Vec<Symbol>,
    /// The name of libtorch's main library, if the stub calls it at the start.
    main_library: Option<String>,
}

#[derive(Debug, Clone)]
struct Symbol {
    name: String,
    version: Option<String>,
    /// `None` for a function.
    data_size: Option<u64>,
}

impl Stub {
    /// The stub gets the library's own functions, and whatever else the `others` can take from it alone. It must not
    /// get more: some libraries also export parts of libstdc++, whose callers a stub would capture.
    pub fn plan(original: Rc<SharedObject>, part: &'static Part, others: &[&SharedObject]) -> Result<Self> {
        let unreadable = |reason: &dyn std::fmt::Display| {
            Error::new(format_args!("cannot make a stub for {}", original.path().display()))
                .with("reason", reason)
                .help(format_args!("take {} out of --without", part.name))
        };
        let mut imported = HashSet::new();
        for other in others {
            imported.extend(imports_of(other)?);
        }
        let tables = others.iter().map(|other| other.symbols()).collect::<std::result::Result<Vec<_>, _>>()?;
        let is_wanted = |symbol: &Symbol| {
            let name = symbol.name.as_bytes();
            let is_own =
                symbol.data_size.is_none() && part.prefixes.iter().any(|prefix| symbol.name.starts_with(prefix));
            is_own || (imported.contains(name) && !tables.iter().any(|table| table.defines(name)))
        };
        let mut symbols = exports(&original).map_err(|error| unreadable(&error))?;
        symbols.retain(is_wanted);

        // The names go into C code and a linker script.
        let is_odd = |text: &&str, also: &str| {
            text.is_empty() || !text.chars().all(|letter| letter.is_ascii_alphanumeric() || also.contains(letter))
        };
        let versions = symbols.iter().filter_map(|symbol| symbol.version.as_deref()).chain([soname(&original)]);
        let odd_names = symbols.iter().map(|symbol| symbol.name.as_str()).filter(|name| is_odd(name, "_"));
        if let Some(odd) = odd_names.chain(versions.filter(|version| is_odd(version, "_.-"))).next() {
            return Err(unreadable(&format_args!("it has the unusual name {odd:?}")));
        }
        if symbols.is_empty() {
            return Err(unreadable(&"it has none of the expected functions"));
        }

        let main = others.iter().find(|other| stem_of(other) == "torch_cpu" && !part.switches.is_empty());
        Ok(Self { part, symbols, main_library: main.map(|main| soname(main).to_owned()), original })
    }

    fn source(&self) -> String {
        let Part { name: part, queries, switches, .. } = self.part;
        let refusal = self.part.refusal.as_ref().filter(|refusal| refusal.library == stem_of(&self.original));
        let mut code = format!(
            "#define MESSAGE \"this call needs {}, which was left out of this bundle with the part {part}\\n  \
             help:    make the bundle again, and take {part} out of --without, or name this work in --keep-for\"\n\
             // This is `std::__throw_runtime_error`.\n\
             void _ZSt21__throw_runtime_errorPKc(const char *);\n",
            soname(&self.original)
        );
        for Symbol { name, data_size, .. } in &self.symbols {
            let _ = match (data_size, refusal) {
                (Some(size), _) => writeln!(code, "_Alignas(64) char {name}[{}];", size.max(&1)),
                _ if queries.contains(&name.as_str()) => writeln!(code, "long {name}(void) {{ return 0; }}"),
                (_, Some(refusal)) if refusal.describers.contains(&name.as_str()) => {
                    writeln!(code, "const char *{name}(void) {{ return MESSAGE; }}")
                }
                (_, Some(refusal)) => writeln!(code, "int {name}(void) {{ return {}; }}", refusal.status),
                (_, None) => writeln!(code, "void {name}(void) {{ _ZSt21__throw_runtime_errorPKc(MESSAGE); }}"),
            };
        }
        // An older libtorch lacks some of the switches. The other function is `at::globalContext`.
        for (index, switch) in switches.iter().enumerate().filter(|_| self.main_library.is_some()) {
            let _ = writeln!(
                code,
                "__attribute__((weak)) void {switch}(void *, _Bool), *_ZN2at13globalContextEv(void);\n\
                 __attribute__((constructor)) static void turn_off{index}(void) {{\n\
                 if ({switch}) {switch}(_ZN2at13globalContextEv(), 0);\n}}"
            );
        }
        code
    }

    /// Returns a linker script that gives each symbol the version that it has in the original.
    fn version_script(&self) -> String {
        let mut versions = BTreeMap::<_, String>::new();
        for symbol in &self.symbols {
            if let Some(version) = &symbol.version {
                let _ = write!(versions.entry(version).or_default(), " {};", symbol.name);
            }
        }
        versions.iter().map(|(version, names)| format!("{version} {{ global:{names} }};\n")).collect()
    }
}

/// Returns the functions and variables that a library exports in their default version.
fn exports(library: &SharedObject) -> object::Result<Vec<Symbol>> {
    let data = library.bytes();
    let header = elf::FileHeader64::<Endianness>::parse(data)?;
    let endian = header.endian()?;
    let sections = header.sections(endian, data)?;
    let table = sections.symbols(endian, data, elf::SHT_DYNSYM)?;
    let versions = sections.versions(endian, data)?.unwrap_or_default();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();

    let mut symbols = Vec::new();
    for (index, symbol) in table.enumerate().filter(|(_, symbol)| !symbol.is_local() && !symbol.is_undefined(endian)) {
        let version = versions.version_index(endian, index);
        if !version.is_hidden() {
            symbols.push(Symbol {
                name: text(table.symbol_name(endian, symbol)?),
                version: versions.version(version.index())?.map(|version| text(version.name())),
                data_size: (symbol.st_type() == elf::STT_OBJECT).then(|| symbol.st_size(endian)),
            });
        }
    }
    Ok(symbols)
}

/// Compiles a stub with the C compiler for its processor, which `CC` may name.
pub fn compile(stub: &Stub, path: &Path, patchelf: &Patchelf) -> Result<()> {
    let dir = tempfile::tempdir().map_err(Error::io("write", &std::env::temp_dir()))?;
    let script = stub.version_script();
    for (file, text) in [("stub.c", &stub.source()), ("versions", &script)] {
        fs::write(dir.path().join(file), text).map_err(Error::io("write", dir.path()))?;
    }

    let target = Format::Elf.triple(stub.original.arch());
    let is_native = cfg!(target_os = "linux") && stub.original.arch().is_host();
    let host = if is_native { target.as_str() } else { "unknown-unknown-unknown" };
    let advice = format!("install a C compiler for {target}, or name one in CC");
    let mut build = cc::Build::new();
    build
        .target(&target)
        .host(host)
        .opt_level(1)
        .debug(false)
        .warnings(false)
        .cargo_metadata(false)
        .cargo_warnings(false);
    let compiler = build.out_dir(dir.path()).try_get_compiler().map_err(|error| Error::new(error).help(&advice))?;

    let mut command = compiler.to_command();
    command.args(["-shared", "-nostdlib", "-fexceptions", "-fno-stack-protector", "-s", "stub.c", "-o", "stub.so"]);
    command.arg(format!("-Wl,-z,noexecstack,-soname,{}", soname(&stub.original)));
    command.args((!script.is_empty()).then_some("-Wl,--version-script=versions"));
    process::stdout(command.current_dir(&dir)).map_err(|error| error.help(&advice))?;
    fs::copy(dir.path().join("stub.so"), path).map_err(Error::io("write", path))?;
    // The loader runs a library's initializers after those of the libraries that it needs.
    stub.main_library.as_ref().map_or(Ok(()), |main| patchelf.add_needed(main, path))
}
