//! Defines the axes that every link matrix shares: opt-level, LTO mode and linker.

/// Defines an axis as an enum. Each value has a word that represents it in a cell's name.
#[macro_export]
macro_rules! axis {
    ($(#[$doc:meta])* $axis:ident { $($(#[$value_doc:meta])* $value:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $axis { $($(#[$value_doc])* $value),+ }

        impl $axis {
            pub const ALL: &[Self] = &[$(Self::$value),+];

            pub fn word(self) -> &'static str {
                match self { $(Self::$value => $word),+ }
            }
        }
    };
}

axis!(Opt { O0 = "O0", O1 = "O1", O2 = "O2", O3 = "O3", Os = "Os", Oz = "Oz" });
axis!(Lto { Off = "off", Thin = "thin", Fat = "fat" });
axis!(Linker { RustLld = "lld", Bfd = "bfd", Gold = "gold", Mold = "mold", Ld64 = "ld64" });

impl Linker {
    /// The linkers for Linux. The other one is Apple's.
    pub const LINUX: &[Self] = &[Self::RustLld, Self::Bfd, Self::Gold, Self::Mold];
}
