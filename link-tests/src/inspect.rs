//! What a built cell shows as a file, before it runs.

use crate::Result;
use crate::axes::*;
use crate::cell::Cell;
use crate::compile::Built;
use cargo_tensorlink::matrix::linker_of;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectKind, ObjectSymbol};
use std::path::Path;
use tensorlink_build::torch::{Backend, Install};
use tensorlink_inspect::SharedObject;

/// Each guard's static initializer, and for stripped files its class name, which only that initializer references.
const GUARDS: [(&str, &str); 2] = [
    ("_GLOBAL__sub_I_CPUGuardImpl.cpp", "N3c104impl19NoOpDeviceGuardImplILNS_10DeviceTypeE0EEE"),
    ("_GLOBAL__sub_I_CUDAGuardImpl.cpp", "N3c104cuda4impl13CUDAGuardImplE"),
];

/// Checks that the cell was built as it says, and that its file has the backends.
pub fn check(cell: &Cell, install: &Install, built: &Built) -> Result<()> {
    let (linked, program) = (SharedObject::open(&built.linked)?, SharedObject::open(&built.program)?);
    let file = ElfFile64::<Endianness>::parse(linked.bytes())?;
    check_linker(cell, &linked)?;
    if (ElfFile64::<Endianness>::parse(program.bytes())?.kind() == ObjectKind::Executable) != cell.no_pie {
        return Err("the program is PIE where it should not be, or the reverse".into());
    }
    if cell.is_static() {
        let should_have = cell.control != Some(Control::Plain);
        for (initializer, class) in GUARDS {
            let by_symbol = file
                .symbol_table()
                .map(|_| file.symbols().any(|symbol| symbol.name_bytes() == Ok(initializer.as_bytes())));
            if [by_symbol, Some(linked.has_constant(class.as_bytes())?)].contains(&Some(!should_have)) {
                return Err(format!("the file {} {initializer}", if should_have { "lacks" } else { "has" }).into());
            }
        }
        return match linked.needed().iter().find(|needed| needed.contains("libtorch_") || needed.contains("libc10")) {
            Some(needed) => Err(format!("a static link needs {needed}").into()),
            None => Ok(()),
        };
    }
    if cell.control.is_some() {
        return Ok(());
    }
    let cuda = install.backends.contains(&Backend::Cuda).then_some(["libtorch_cuda.so", "libc10_cuda.so"]);
    for name in ["libtorch_cpu.so", "libc10.so"].into_iter().chain(cuda.into_iter().flatten()) {
        let folder = match cell.mode {
            Mode::Absolute => &install.lib_dir,
            Mode::Origin => Path::new("$ORIGIN/torch/lib"),
            Mode::System => Path::new(""),
        };
        let wanted = folder.join(name).display().to_string();
        if !linked.needed().iter().any(|needed| needed.starts_with(&wanted)) {
            return Err(format!("the file does not need {wanted}; it needs {}", linked.needed().join(", ")).into());
        }
    }
    Ok(())
}

pub fn check_linker(cell: &Cell, file: &SharedObject) -> Result<()> {
    match linker_of(file)? {
        linker if linker == cell.linker => Ok(()),
        linker => Err(format!("it was linked by {}, not {}", linker.word(), cell.linker.word()).into()),
    }
}
