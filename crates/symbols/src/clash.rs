//! Finds the references that a tensor library and another file both have a definition for.
//!
//! An ELF process has one search order for all its symbols. So whichever of the two comes first captures the references
//! of the other, and no order of the link serves both.

use crate::library::has_word;
use crate::object::file_name;
use crate::{Library, Object, Origin, Relocation, Symbol};

/// A reference that two files have a definition for. Each file is given by its index.
#[derive(Debug, Clone, Copy)]
pub struct Clash<'a> {
    /// The tensor library that takes part.
    pub library: &'static Library,
    /// The file that has the reference.
    pub user: usize,
    /// The place of the reference.
    pub relocation: Relocation,
    /// The file that the reference is meant for.
    pub owner: usize,
    /// The definition in `owner`.
    pub definition: Symbol<'a>,
    /// The file that has the other definition.
    pub rival: usize,
    /// Whether the loader gives the reference to `rival`.
    pub is_captured: bool,
}

impl Clash<'_> {
    /// Returns whether the loader gives the reference the other copy of a C++ variable. Once static initializers have
    /// run with it, rebinding comes too late.
    pub fn shares_a_variable(&self) -> bool {
        let symbol = &self.definition;
        self.is_captured && symbol.name.starts_with(b"_ZN") && !symbol.is_function() && !symbol.has_vague_linkage()
    }
}

// The bits of `Object::marks`.
/// The file is in the search order.
const IN_SCOPE: u8 = 1;
/// The file is from `LD_PRELOAD`, by which a user replaces symbols on purpose.
const PRELOADED: u8 = 2;
/// The file is one of the tensor library's own.
const OWN: u8 = 4;
/// The file is one of the tensor library's own, or one that they need.
const MEMBER: u8 = 8;
/// The file is no member, and has code that a member has too.
const RIVAL: u8 = 16;
/// The file is the one whose references are being read, or one that it needs.
const NEEDED: u8 = 32;
/// The file is a runtime of the toolchain. Programs replace parts of those on purpose, such as `malloc`.
const RUNTIME: u8 = 64;

/// How the names of the toolchain's runtimes start. A process does best with one OpenMP runtime, whichever it is.
const RUNTIMES: &str = "libc.so libm.so libmvec.so libdl.so libpthread.so librt.so libutil.so ld-linux libgcc_s \
                        libstdc++ libc++ libgomp libomp libiomp";

/// Calls `visit` for each clash in a process. `objects` are its files in load order, with the program first.
///
/// `first_new` is the position of the first file that is being opened, or 0 at the program's start. The search order has
/// the program, the new files, and all that those need. It does not have what was opened earlier with `RTLD_LOCAL`.
pub fn each_clash<'a>(objects: &[Object<'a>], first_new: usize, visit: &mut dyn FnMut(Clash<'a>)) {
    let process = Process::new(objects, first_new);
    for library in Library::ALL {
        if process.mark_rivals(library) {
            (0..objects.len()).for_each(|user| process.read_references(library, user, visit));
        }
    }
}

/// Calls `visit` for each import of the first file that the linker tied, by its version, to folded-in code that another
/// library of the process has too. Nothing at run time can mend that.
pub fn each_misbound_import<'a>(objects: &[Object<'a>], visit: &mut dyn FnMut(Clash<'a>)) {
    let process = Process::new(objects, 0);
    let Some(program) = objects.first() else { return };
    for relocation in program.relocations().filter(Relocation::is_address) {
        let import = program.symbol(relocation.symbol);
        let supplier = file_name(import.version.library);
        let Some(library) = library_of(supplier) else { continue };
        if library.origin(import.name) != Origin::Folded || library_of(program.name()).is_some() {
            continue;
        }
        let mut any_version = import;
        any_version.version = Default::default();
        let rival = objects.iter().position(|object| object.is_named(supplier));
        if let (Some((owner, definition)), Some(rival)) = (process.first_outside(IN_SCOPE, &any_version), rival) {
            visit(Clash { library, user: 0, relocation, owner, definition, rival, is_captured: true });
        }
    }
}

fn library_of(file_name: &[u8]) -> Option<&'static Library> {
    Library::ALL.into_iter().find(|library| library.has_file(file_name))
}

fn has(object: &Object, marks: u8) -> bool {
    object.marks.get() & marks != 0
}

fn mark(object: &Object, marks: u8) {
    object.marks.set(object.marks.get() | marks);
}

struct Process<'p, 'a> {
    objects: &'p [Object<'a>],
}

impl<'p, 'a> Process<'p, 'a> {
    fn new(objects: &'p [Object<'a>], first_new: usize) -> Self {
        let process = Self { objects };
        process.clear(u8::MAX);
        process.mark_with_needs(0, IN_SCOPE);
        if first_new > 0 {
            (first_new..objects.len()).for_each(|index| process.mark_with_needs(index, IN_SCOPE));
        }
        for preloaded in objects.iter().skip(1).take_while(|object| !has(object, IN_SCOPE)) {
            mark(preloaded, PRELOADED);
        }
        for runtime in objects.iter().filter(|object| has_word(RUNTIMES, object.name(), true)) {
            runtime.marks.set(RUNTIME);
        }
        process
    }

    fn clear(&self, marks: u8) {
        self.objects.iter().for_each(|object| object.marks.set(object.marks.get() & !marks));
    }

    /// Marks a file and all that it needs, but for the runtimes.
    fn mark_with_needs(&self, index: usize, marks: u8) {
        let Some(object) = self.objects.get(index).filter(|object| !has(object, marks | RUNTIME)) else { return };
        mark(object, marks);
        for name in object.needed() {
            if let Some(need) = self.objects.iter().position(|other| other.is_named(name)) {
                self.mark_with_needs(need, marks);
            }
        }
    }

    /// Marks the files of a library, its members and its rivals. Returns whether it has a rival.
    fn mark_rivals(&self, library: &Library) -> bool {
        self.clear(OWN | MEMBER | RIVAL);
        for (index, object) in self.objects.iter().enumerate() {
            if has(object, IN_SCOPE) && library.has_file(object.name()) {
                mark(object, OWN);
                self.mark_with_needs(index, MEMBER);
            }
        }
        let mut has_rival = false;
        for other in self.objects.iter().filter(|object| has(object, IN_SCOPE) && !has(object, MEMBER)) {
            if self.objects.iter().any(|member| has(member, MEMBER) && have_same_code(library, member, other)) {
                mark(other, RIVAL);
                has_rival = true;
            }
        }
        has_rival
    }

    /// Returns the first definition for a reference among the files that have one of these marks.
    fn first(&self, marks: u8, reference: &Symbol) -> Option<(usize, Symbol<'a>)> {
        self.first_where(&|object| has(object, marks), reference)
    }

    /// Works like `first`, but passes over the files of every tensor library.
    fn first_outside(&self, marks: u8, reference: &Symbol) -> Option<(usize, Symbol<'a>)> {
        self.first_where(&|object| has(object, marks) && library_of(object.name()).is_none(), reference)
    }

    fn first_where(&self, is_wanted: &dyn Fn(&Object) -> bool, reference: &Symbol) -> Option<(usize, Symbol<'a>)> {
        let mut objects = self.objects.iter().enumerate().filter(|(_, object)| is_wanted(object));
        objects.find_map(|(index, object)| Some((index, object.definition(reference.name, &reference.version)?)))
    }

    /// Visits the clashes among the references of one file.
    fn read_references(&self, library: &'static Library, user: usize, visit: &mut dyn FnMut(Clash<'a>)) {
        let object = &self.objects[user];
        let is_own = has(object, OWN);
        // The references of the other tensor library are read in its own turn.
        let is_outside = has(object, IN_SCOPE) && !has(object, MEMBER) && library_of(object.name()).is_none();
        if !is_own && !is_outside {
            return;
        }
        self.clear(NEEDED);
        self.mark_with_needs(user, NEEDED);
        let other_side = if is_own { RIVAL } else { OWN };
        for relocation in object.relocations().filter(Relocation::is_address) {
            let hash = object.hash(relocation.symbol);
            if !self.objects.iter().any(|other| has(other, other_side) && other.hashes.may_have(hash)) {
                continue;
            }
            let reference = object.symbol(relocation.symbol);
            if !reference.is_preemptible() || !is_private(library, &reference) {
                continue;
            }
            let wanted = if is_own { self.first(MEMBER, &reference) } else { self.outside_owner(&reference) };
            let (Some((owner, definition)), Some((rival, _))) = (wanted, self.first(other_side, &reference)) else {
                continue;
            };
            let binds_itself = object.is_symbolic && object.defines(&reference);
            if !binds_itself && self.first(PRELOADED, &reference).is_none() {
                visit(Clash { library, user, relocation, owner, definition, rival, is_captured: rival < owner });
            }
        }
    }

    /// Returns the definition that another file's reference would get without the tensor libraries. There is none for a
    /// file that borrows the folded-in code: it needs no other library that has it, or names the tensor library's version.
    fn outside_owner(&self, reference: &Symbol) -> Option<(usize, Symbol<'a>)> {
        if library_of(file_name(reference.version.library)).is_some() {
            return None;
        }
        self.first_outside(NEEDED, reference)?;
        self.first_outside(RIVAL, reference)
    }
}

/// Returns whether each side should keep its own copy of a symbol. An instance of a standard template may have been
/// compiled for a folded-in type, whose layout differs between the copies.
fn is_private(library: &Library, symbol: &Symbol) -> bool {
    match library.origin(symbol.name) {
        Origin::Api => false,
        Origin::Toolchain => symbol.is_function() && symbol.has_vague_linkage(),
        Origin::Folded => true,
    }
}

/// Returns whether two files define one folded-in symbol so that the loader could take either. Inline C++ alone is no
/// such sign, since code that is compiled against the same headers shares it on purpose.
fn have_same_code(library: &Library, first: &Object, second: &Object) -> bool {
    let (small, large) = if first.hashes.size() < second.hashes.size() { (first, second) } else { (second, first) };
    small.hashes.indices().any(|index| {
        if !large.hashes.may_have(small.hash(index)) {
            return false;
        }
        let symbol = small.symbol(index);
        library.origin(symbol.name) == Origin::Folded
            && !symbol.has_vague_linkage()
            && large.definition(symbol.name, &symbol.version).is_some_and(|other| !other.has_vague_linkage())
            && small.defines(&symbol)
    })
}
