//! One way to build the program.

use crate::axes::*;
use cargo_tensorlink::matrix::Place;
pub use cargo_tensorlink::matrix::Verdict;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub library: Library,
    pub section: Section,
    pub consumer: Consumer,
    pub task: Option<Task>,
    pub job: Option<Job>,
    pub neighbour: Option<(Neighbour, Order)>,
    pub twist: Option<Twist>,
    pub control: Option<Control>,
    pub opt: Opt,
    pub lto: Lto,
    pub linker: Linker,
    pub compiler: Compiler,
    pub mode: Mode,
    pub panic_abort: bool,
    pub strip: bool,
    pub one_codegen_unit: bool,
    pub no_pie: bool,
}

impl Cell {
    /// A release build through a middle crate, with every default.
    pub fn new(library: Library, section: Section) -> Self {
        Self {
            library,
            section,
            consumer: Consumer::Middle,
            task: None,
            job: None,
            neighbour: None,
            twist: None,
            control: None,
            opt: Opt::O3,
            lto: Lto::Off,
            linker: Linker::RustLld,
            compiler: Compiler::Gcc,
            mode: Mode::Absolute,
            panic_abort: false,
            strip: false,
            one_codegen_unit: false,
            no_pie: false,
        }
    }

    /// Returns whether the cell's program calls only the stable ABI. The control that calls c10 is C++.
    pub fn calls_stable_abi(&self) -> bool {
        self.library == Library::Stable && self.control != Some(Control::C10)
    }

    pub fn is_static(&self) -> bool {
        self.library.is_slice() || self.is_fully_static()
    }

    /// Returns whether the cell links the full static build, which the probe then checks for operators and the JIT.
    pub fn is_fully_static(&self) -> bool {
        self.library == Library::Static
    }

    /// Whether rustc and cargo can build it at all.
    pub fn is_possible(&self) -> bool {
        match self.consumer {
            // The standard library's own dylib unwinds, and cannot take part in LTO.
            Consumer::Dylib => self.lto == Lto::Off && !self.panic_abort,
            // Cargo always lets tests unwind.
            Consumer::Test => !self.panic_abort,
            _ => true,
        }
    }

    pub fn place(&self) -> Place {
        let group = format!("{}/{}", self.library.word(), self.section.word());
        Place { group, row: self.row(), linker: self.linker, is_control: self.control.is_some() }
    }

    /// Returns the cell's name within its group, without the linker, such as `O3-fat`.
    fn row(&self) -> String {
        let words = [
            self.control.map(Control::word),
            self.task.map(Task::word),
            self.job.map(Job::word),
            self.neighbour.map(|(neighbour, _)| neighbour.word()),
            self.neighbour.map(|(_, order)| order.word()),
            (self.section == Section::Pairwise).then_some(self.consumer.word()),
            Some(self.opt.word()),
            Some(self.lto.word()),
            self.twist.map(Twist::word),
            self.panic_abort.then_some("abort"),
            self.strip.then_some("strip"),
            self.one_codegen_unit.then_some("cgu1"),
            self.no_pie.then_some("nopie"),
            (self.compiler == Compiler::Clang).then_some("clang"),
            (self.mode != Mode::Absolute).then_some(self.mode.word()),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join("-")
    }

    /// Returns the cell's full name, such as `shared/product/O3-fat-mold`.
    pub fn name(&self) -> String {
        self.place().name()
    }
}
