//! The variables that an object file's static initializers set up.

use super::sections::{Reference, Sections};
use crate::Result;
use object::elf;

/// Parts of the names that compilers give to sections with start-up code.
const MARKS: [&[u8]; 4] = [b".text.startup", b"_GLOBAL__sub_I", b"__cxx_global_var_init", b"__static_initialization"];

impl Sections<'_> {
    /// Returns the sections of the variables that the file's own static initializers name. Fails if a relocation is damaged.
    pub fn initialized_variables(&self) -> Result<Vec<usize>> {
        let is_marked = |section| MARKS.iter().any(|mark| memchr::memmem::find(self.name(section), mark).is_some());
        let (mut code, mut variables, mut next) = (self.initializers(), Vec::new(), 0);
        while let Some(&section) = code.get(next) {
            let is_list = !self.has_flag(section, elf::SHF_EXECINSTR);
            self.each_reference(section, |reference| match reference {
                Reference::Section(found) if code.contains(&found) || variables.contains(&found) => {}
                Reference::Section(found) if self.has_flag(found, elf::SHF_EXECINSTR) => {
                    code.extend((is_list || is_marked(found) || self.name(found) == b".text").then_some(found));
                }
                Reference::Section(found) if self.has_flag(found, elf::SHF_WRITE) => {
                    variables.extend((!self.name(found).starts_with(b".data.rel.ro")).then_some(found));
                }
                _ => {}
            })?;
            next += 1;
        }
        Ok(variables)
    }
}
