//! Reads the files that the loader has mapped, and changes their relocations.
//!
//! The few C functions are declared here, since the `libc` crate would add to every user's build.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{io, ptr, slice};
use tensorlink_symbols::{Clash, Object};

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_GNU_RELRO: u32 = 0x6474_e552;
const PF_W: u32 = 2;
const PROT_READ: c_int = 1;
const PROT_WRITE: c_int = 2;
const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
const AT_PAGESZ: usize = 6;

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    align: usize,
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Mapping {
    base: usize,
    path: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

type Callback = unsafe extern "C" fn(*const Mapping, usize, *mut c_void) -> c_int;

unsafe extern "C" {
    fn dl_iterate_phdr(callback: Callback, context: *mut c_void) -> c_int;
    fn mmap(address: *mut c_void, length: usize, protection: c_int, flags: c_int, fd: c_int, at: i64) -> *mut c_void;
    fn munmap(address: *mut c_void, length: usize) -> c_int;
    fn mprotect(address: *mut c_void, length: usize, protection: c_int) -> c_int;
    safe fn getauxval(kind: usize) -> usize;
    #[cfg(rebinds)]
    fn write(fd: c_int, bytes: *const c_void, length: usize) -> isize;
    #[cfg(rebinds)]
    #[link_name = "_exit"]
    pub safe fn exit(status: c_int) -> !;
}

#[cfg(rebinds)]
pub fn write_to_stderr(bytes: &[u8]) {
    // SAFETY: the pointer and the length are those of a slice.
    unsafe { write(2, bytes.as_ptr().cast(), bytes.len()) };
}

/// Calls `visit` for each file in load order, until it returns false. No file is loaded or unloaded meanwhile.
fn each_mapping(mut visit: &mut dyn FnMut(Mapping) -> bool) {
    unsafe extern "C" fn callback(mapping: *const Mapping, _: usize, context: *mut c_void) -> c_int {
        // SAFETY: the loader passes a live record, and the context that it was given.
        let (visit, mapping) = unsafe { (&mut *context.cast::<&mut dyn FnMut(Mapping) -> bool>(), *mapping) };
        c_int::from(!visit(mapping))
    }
    // SAFETY: the context outlives the call, and has the type that the callback expects.
    unsafe { dl_iterate_phdr(callback, (&raw mut visit).cast()) };
}

/// Returns the number of files in the loader's list.
pub fn count() -> usize {
    let mut count = 0;
    each_mapping(&mut |_| {
        count += 1;
        true
    });
    count
}

impl Mapping {
    fn segments(&self) -> &[Segment] {
        // SAFETY: a `Mapping` is used only while the loader's list is locked, so its file is still mapped.
        unsafe { slice::from_raw_parts(self.segments, self.segment_count.into()) }
    }

    /// Returns the segment of a kind that has an address, which is counted from the file's base.
    fn segment_at(&self, kind: u32, address: usize) -> Option<&Segment> {
        let has_it = |segment: &&Segment| segment.kind == kind && address.wrapping_sub(segment.address) < segment.size;
        self.segments().iter().find(has_it)
    }

    /// # Safety
    ///
    /// The file must stay mapped for `'a`.
    unsafe fn object<'a>(&self) -> Object<'a> {
        // SAFETY: each range lies within a mapped segment, and nothing writes to the tables of a loaded file.
        let bytes = |start: usize, segment: &Segment| unsafe {
            let pointer = ptr::with_exposed_provenance(self.base.wrapping_add(start));
            slice::from_raw_parts(pointer, segment.address + segment.size - start)
        };
        let bytes_at = |address: usize| {
            // glibc adds the file's base to some entries of the dynamic section.
            let address = address.checked_sub(self.base).unwrap_or(address);
            self.segment_at(PT_LOAD, address).map_or(&[][..], |segment| bytes(address, segment))
        };
        let dynamic = self.segments().iter().find(|segment| segment.kind == PT_DYNAMIC);
        // SAFETY: the loader gives each file a name, which is empty for the program.
        let path = unsafe { CStr::from_ptr(self.path) }.to_bytes();
        Object::new(path, dynamic.map_or(&[], |segment| bytes(segment.address, segment)), &bytes_at)
    }
}

/// The files of this process, in load order.
pub struct Process<'a> {
    objects: &'a [Object<'a>],
    mappings: &'a [Mapping],
}

impl<'a> Process<'a> {
    /// Calls `work` with the process's files. Fails if there is no memory to list them in.
    pub fn read(work: &mut dyn FnMut(&Process)) -> io::Result<()> {
        let mut outcome = Ok(());
        // The loader's lock is recursive, and this outer call holds it until the work is done.
        each_mapping(&mut |_| {
            outcome = Self::read_locked(work);
            false
        });
        outcome
    }

    fn read_locked(work: &mut dyn FnMut(&Process)) -> io::Result<()> {
        let count = count();
        let length = count * (size_of::<Object>() + size_of::<Mapping>());
        // SAFETY: the new pages have room for `count` values of each type, and the lock keeps that number as it is. Each
        // value is written before the slices are made, and the pages are unmapped after their last use.
        unsafe {
            // The program's allocator may not be ready yet.
            let memory = mmap(ptr::null_mut(), length, PROT_READ | PROT_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
            if memory.addr() == usize::MAX {
                return Err(io::Error::last_os_error());
            }
            let objects = memory.cast::<Object>();
            let mappings = objects.add(count).cast::<Mapping>();
            let mut index = 0;
            each_mapping(&mut |mapping| {
                objects.add(index).write(mapping.object());
                mappings.add(index).write(mapping);
                index += 1;
                index < count
            });
            let objects = slice::from_raw_parts(objects, index);
            work(&Process { objects, mappings: slice::from_raw_parts(mappings, index) });
            munmap(memory, length);
        }
        Ok(())
    }

    pub fn objects(&self) -> &'a [Object<'a>] {
        self.objects
    }

    /// Returns the position of the file that has an address.
    #[cfg(rebinds)]
    pub fn position(&self, address: usize) -> Option<usize> {
        let has_it = |mapping: &Mapping| mapping.segment_at(PT_LOAD, address.wrapping_sub(mapping.base)).is_some();
        self.mappings.iter().position(has_it)
    }

    /// Gives a reference the definition that it is meant for. Fails if its page cannot be made writable.
    ///
    /// # Safety
    ///
    /// The clash must be among this process's files, and no other thread may use the reference.
    pub unsafe fn bind(&self, clash: &Clash) -> io::Result<()> {
        let user = &self.mappings[clash.user];
        let offset = clash.relocation.address;
        if user.segment_at(PT_LOAD, offset).is_none_or(|segment| segment.flags & PF_W == 0) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut target = self.mappings[clash.owner].base.wrapping_add(clash.definition.address);
        if clash.definition.is_indirect() {
            // SAFETY: an indirect function's symbol is its resolver, whose file has been relocated.
            target = unsafe { resolve(target) };
        }
        let target = target.wrapping_add(clash.relocation.addend);
        let place = ptr::with_exposed_provenance_mut::<usize>(user.base.wrapping_add(offset));

        // The loader makes those pages read-only that end within the RELRO segment.
        let page_size = getauxval(AT_PAGESZ);
        let page = place.map_addr(|address| address & !(page_size - 1));
        let page_end = (page.addr() + page_size).wrapping_sub(user.base);
        let relro = user.segment_at(PT_GNU_RELRO, offset);
        let is_read_only = relro.is_some_and(|segment| page_end <= segment.address + segment.size);
        // SAFETY: the place is in a writable segment of a mapped file, and its page gets its protection back.
        unsafe {
            if place.read_unaligned() == target {
                return Ok(());
            }
            if is_read_only && mprotect(page.cast(), page_size, PROT_READ | PROT_WRITE) != 0 {
                return Err(io::Error::last_os_error());
            }
            place.write_unaligned(target);
            if is_read_only {
                mprotect(page.cast(), page_size, PROT_READ);
            }
        }
        Ok(())
    }
}

/// Calls the resolver of an indirect function, as the loader would.
///
/// # Safety
///
/// `resolver` must be the address of one.
unsafe fn resolve(resolver: usize) -> usize {
    const AT_HWCAP: usize = 16;
    // SAFETY: a resolver takes the processor's capabilities on AArch64, and ignores that register on x86-64.
    let resolver = unsafe {
        std::mem::transmute::<*const (), extern "C" fn(usize, usize) -> usize>(ptr::with_exposed_provenance(resolver))
    };
    resolver(getauxval(AT_HWCAP), 0)
}
