//! Turns a list of declarations into functions that jump through a table.

#![allow(unused_macros)]

/// Defines each function, and `SLOTS`, which lists each symbol with the slot that holds its address.
///
/// Until its slot is filled, a call goes to `$absent::<Result>(name, arguments)`.
macro_rules! slots {
    ($absent:path; $(
        $(#[doc = $doc:literal])* $(#[link_name = $symbol:literal])?
        pub fn $name:ident($($argument:ident: $kind:ty),* $(,)?) $(-> $result:ty)?;
    )*) => {
        $(
            $(#[doc = $doc])*
            #[inline]
            #[allow(clippy::missing_safety_doc, clippy::too_many_arguments)]
            pub unsafe extern "C" fn $name($($argument: $kind),*) $(-> $result)? {
                type Function = unsafe extern "C" fn($($kind),*) $(-> $result)?;
                let address = slot::$name.load(::core::sync::atomic::Ordering::Acquire);
                // SAFETY: a slot always holds a function of its type. The caller vouches for the arguments.
                unsafe { ::core::mem::transmute::<*mut (), Function>(address)($($argument),*) }
            }
        )*

        mod absent {
            use super::*;
            $(
                pub unsafe extern "C" fn $name($($argument: $kind),*) $(-> $result)? {
                    // SAFETY: these are the name, the arguments and the result of one function of the list.
                    unsafe { $absent(stringify!($name), &[$(&$argument),*]) }
                }
            )*
        }

        #[allow(non_upper_case_globals)]
        mod slot {
            use ::core::sync::atomic::AtomicPtr;
            $(pub static $name: AtomicPtr<()> = AtomicPtr::new(super::absent::$name as *mut ());)*
        }

        pub(crate) static SLOTS: &[(&str, &::core::sync::atomic::AtomicPtr<()>)] =
            &[$(([$($symbol,)? stringify!($name)][0], &slot::$name)),*];
    };
}

/// Defines `SYMBOLS`, which lists each function's name with its symbol.
macro_rules! symbols {
    ($($(#[doc = $doc:literal])* $(#[link_name = $symbol:literal])? pub fn $name:ident $arguments:tt $(-> $result:ty)?;)*) => {
        pub(crate) static SYMBOLS: &[(&str, &str)] = &[$((stringify!($name), [$($symbol,)? stringify!($name)][0])),*];
    };
}

#[allow(unused_imports)]
pub(crate) use {slots, symbols};
