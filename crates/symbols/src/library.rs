//! The rule that says whose a symbol is.

/// A tensor library, described by the names that are its own.
///
/// The API is what the library's own headers declare, and what their inline code calls. Everything else that it exports
/// is folded-in code, whatever its name, so no list of third parties is kept.
#[derive(Debug)]
pub struct Library {
    /// The library's name in messages.
    pub title: &'static str,
    /// The `-l` names of its shared libraries, separated by spaces.
    files: &'static str,
    /// Its C++ namespaces, separated by spaces.
    namespaces: &'static str,
    /// How its names outside any namespace start, separated by spaces.
    prefixes: &'static str,
}

/// Where a symbol of a [`Library`] comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The library's API.
    Api,
    /// The compiler and its standard library, such as an instance of `std::vector`. All C++ code has copies of these.
    Toolchain,
    /// Third-party code that is folded into the library.
    Folded,
}

impl Library {
    /// libtorch. Its headers for vector code call Sleef, and a build with gflags has its flags in `fLB` and the like.
    pub const TORCH: Self = Self {
        title: "libtorch",
        files: "torch_cpu c10 torch torch_cuda c10_cuda torch_cuda_cu torch_cuda_cpp torch_cuda_linalg torch_hip c10_hip \
                torch_xpu c10_xpu torch_python",
        namespaces: "at torch c10 c10d caffe2 fbgemm onnx_torch libkineto gloo tensorpipe ao sdp ska ideep qnnpack mslk \
                     nvfuser at_cuda_detail fLB fLI fLI64 fLS fLD",
        prefixes: "Sleef_ aoti_ torch_ pytorch_ FLAGS_caffe2_ FLAGS_torch_ FLAGS_ltc_ FLAGS_static_runtime_ \
                   FLAGS_enable_clip_ FLAGS_pthreadpool_ Packed PyTorch OffsetCalculator register_ THP",
    };

    /// TensorFlow. Its C++ headers have Abseil and Eigen in their signatures.
    pub const TENSORFLOW: Self = Self {
        title: "TensorFlow",
        files: "tensorflow tensorflow_cc tensorflow_framework",
        namespaces: "tensorflow xla absl tsl Eigen stream_executor ml_dtypes",
        prefixes: "TF_ TFE_ TSL_ AbslInternal",
    };

    /// Both libraries.
    pub const ALL: [&Self; 2] = [&Self::TORCH, &Self::TENSORFLOW];

    /// Returns whether a file name, such as `libc10.so.2.1` or auditwheel's `libc10-1a2b3c4d.so`, is that of one of this library's files.
    pub fn has_file(&self, file_name: &[u8]) -> bool {
        let stem = file_name.strip_prefix(b"lib").and_then(|rest| rest.split(|byte| b".-".contains(byte)).next());
        stem.is_some_and(|stem| has_word(self.files, stem, false))
    }

    /// Returns where the symbol of this mangled name comes from.
    pub fn origin(&self, symbol: &[u8]) -> Origin {
        match outermost_name(symbol) {
            // Only a global operator or the `type_info` of a function type has no name, and either may be of the API.
            [] => Origin::Api,
            b"std" | [b'_', ..] => Origin::Toolchain,
            name if has_word(self.namespaces, name, false) || has_word(self.prefixes, name, true) => Origin::Api,
            _ => Origin::Folded,
        }
    }
}

/// Returns whether `name` is one of the words, or with `is_prefix` whether it starts with one.
///
/// A build script runs this unoptimised for half a million symbols, which is why it uses no iterators.
pub(crate) fn has_word(words: &str, name: &[u8], is_prefix: bool) -> bool {
    let words = words.as_bytes();
    let mut at = 0;
    while at < words.len() {
        let mut length = 0;
        while at < words.len() && length < name.len() && words[at] == name[length] {
            at += 1;
            length += 1;
        }
        let is_whole_word = at == words.len() || words[at] == b' ';
        if is_whole_word && (is_prefix || length == name.len()) {
            return true;
        }
        while at < words.len() && words[at] != b' ' {
            at += 1;
        }
        at += 1;
    }
    false
}

/// Returns the outermost namespace or class of a symbol, or its own name if it is in neither. It is empty for a C++
/// symbol that starts with no name. The grammar is that of the Itanium C++ ABI, section 5.1.
pub fn outermost_name(symbol: &[u8]) -> &[u8] {
    let [b'_', b'Z', mangled @ ..] = symbol else { return symbol };
    let mut rest = mangled;
    loop {
        rest = match rest {
            [b'S', ..] => return b"std",
            [b'0'..=b'9', ..] => break,
            // A vtable, `type_info`, thread-local wrapper, guard variable or lifetime-extended temporary.
            [b'T', b'V' | b'T' | b'I' | b'S' | b'C' | b'H' | b'W', rest @ ..] | [b'G', b'V' | b'R', rest @ ..] => rest,
            // A thunk has its offsets before the function's nested name.
            [b'T', b'h' | b'v' | b'c', rest @ ..] => {
                crate::rest(rest, rest.iter().position(|byte| *byte == b'N').unwrap_or(rest.len()))
            }
            // A nested, local or internal name, a pointer, or a qualifier.
            [b'N' | b'Z' | b'L' | b'P' | b'K' | b'V' | b'R' | b'O', rest @ ..] => rest,
            _ => return &[],
        };
    }
    let mut length: usize = 0;
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        length = length.saturating_mul(10).saturating_add(usize::from(*digit - b'0'));
        rest = after;
    }
    if length <= rest.len() { &rest[..length] } else { &[] }
}

#[cfg(test)]
mod tests {
    use super::Origin::*;
    use super::*;

    #[test]
    fn a_symbol_is_judged_by_its_outermost_name() {
        for (symbol, origin) in [
            ("_ZN2at3cpu3sinERKNS_6TensorE", Api),
            ("_ZNKR3c106IValue8toTensorEv", Api),
            ("_ZTVN5torch8autograd4NodeE", Api),
            ("_ZThn16_N3c105ErrorD0Ev", Api),
            ("_ZTv0_n24_N6google8protobuf7MessageD1Ev", Folded),
            ("_ZGVZN3c1013getTypePtrCopyEvE4type", Api),
            ("_ZTIFN2at6TensorERKS0_E", Api),
            ("_Z36FLAGS_torch_lazy_metrics_percentilesB5cxx11", Api),
            ("aoti_torch_empty_strided", Api),
            ("_ZN4atom5parseEv", Folded),
            ("_ZN1a5parseEv", Folded),
            ("_ZN6google8protobuf5Arena4InitEv", Folded),
            ("cblas_dgemm_batch", Folded),
            ("mz_zip_reader_init", Folded),
            ("FLAGS_v", Folded),
            ("TF_NewStatus", Folded),
            ("_ZNSt6vectorIN2at6TensorESaIS1_EED2Ev", Toolchain),
            ("_ZN9__gnu_cxx6__stoaEv", Toolchain),
            ("__bss_start", Toolchain),
        ] {
            assert_eq!(Library::TORCH.origin(symbol.as_bytes()), origin, "{symbol}");
        }
    }

    #[test]
    fn a_name_that_is_cut_short_has_no_scope() {
        for symbol in ["_Z", "_ZN", "_ZN5at", "_ZTh", "_ZN99999999999999999999999a"] {
            assert_eq!(outermost_name(symbol.as_bytes()), b"", "{symbol}");
        }
    }

    #[test]
    fn only_the_librarys_own_files_are_its() {
        assert!(Library::TORCH.has_file(b"libtorch_cpu.so.1.13") && Library::TORCH.has_file(b"libc10.dylib"));
        assert!(!Library::TORCH.has_file(b"libtorch_scatter.so") && !Library::TORCH.has_file(b"libtorchvision.so"));
        assert!(!Library::TENSORFLOW.has_file(b"libtensorflowlite.so"));
    }
}
