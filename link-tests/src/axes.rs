//! The ways in which cells differ.

use cargo_tensorlink::axis;
pub use cargo_tensorlink::matrix::axes::{Linker, Lto, Opt};

axis!(Compiler { Gcc = "g++", Clang = "clang++" });
axis!(Mode { Absolute = "absolute", Origin = "origin", System = "system" });

axis!(
    /// What depends on the crate, and how.
    Consumer {
        /// A program that reaches it through a middle crate.
        Middle = "middle",
        Direct = "direct",
        Test = "test",
        /// Opened by a C program with `dlopen`.
        Cdylib = "cdylib",
        /// A program over a Rust dylib.
        Dylib = "dylib",
        /// A program that calls nothing.
        Silent = "silent",
        /// Linked by a C program.
        Staticlib = "staticlib",
    }
);

axis!(
    /// Which libraries a cell links.
    Library {
        Shared = "shared",
        /// The shared install, loaded at run time.
        Loaded = "runtime",
        /// The shared install, called through its stable ABI with no shim.
        Stable = "stable",
        /// Static archives of only those files of PyTorch that the program runs.
        Slice = "slice",
        /// The slice as clang optimises it, for OpenBLAS.
        SliceOpenBlas = "slice-openblas",
        /// The slice as g++ optimises it, for shared MKL, with the CUDA hooks and a kernel that nvcc compiled.
        SliceCuda = "slice-cuda",
        /// The same archives, with static MKL.
        SliceStaticMkl = "slice-static-mkl",
        Static = "static",
        TensorFlow = "tensorflow",
        TensorFlowGpu = "tensorflow-gpu",
        /// A wheel for Linux on Arm, under qemu.
        Arm = "aarch64",
        ArmCuda = "aarch64-cuda",
        Windows = "windows",
        /// The wheel for Windows, with a stand-in for the DLLs of CUDA.
        WindowsStandIn = "windows-stand-in",
        MacOs = "macos",
    }
);

axis!(
    /// The part of the matrix that a cell is in.
    Section { Product = "product", Pairwise = "pairwise", Task = "task", Listed = "listed", Neighbour = "neighbour", Control = "control" }
);

axis!(
    /// Work for a static libtorch cell, beyond the usual addition of two tensors.
    Task {
        /// A convolution, a matrix product and a softmax, with only the group `inference`.
        Inference = "inference",
        /// A TorchScript file, with `inference,jit`.
        TorchScript = "torchscript",
        /// A computation that needs only this group. The computations for the other two groups must fail.
        Autograd = "autograd",
        Quantized = "quantized",
        Sparse = "sparse",
        /// The whole registry, compared with that of a `--whole-archive` link.
        Registry = "registry",
    }
);

axis!(
    /// Work for a TensorFlow cell, beyond the usual addition of two tensors.
    Job {
        /// Under `cargo test` and alone, with another TensorFlow first on `LD_LIBRARY_PATH`.
        Shadowed = "shadowed",
        /// An operation and its kernel from a shared library.
        CustomOp = "custom-op",
        /// An operation and its kernel from a static archive.
        Archive = "archive",
        /// The program also links libtorch, which is loaded and called first, and passes a tensor to TensorFlow.
        FromTorch = "from-torch",
        /// The program also links libtorch. TensorFlow is loaded and called first, and passes a tensor to libtorch.
        ToTorch = "to-torch",
    }
);

axis!(
    /// Another library of the program, whose code libtorch or TensorFlow has folded in too.
    Neighbour { OpenSsl = "openssl", OpenBlas = "openblas", Miniz = "miniz" }
);

axis!(
    /// Where the program's source names the neighbour's crate.
    Order { First = "first", Last = "last" }
);

axis!(
    /// A link without tensorlink-sys.
    Control {
        /// The cell's program, linked the usual way.
        Plain = "plain",
        /// A program that calls only c10.
        C10 = "c10",
        /// The cell's program, linked with `--whole-archive`. This is a reference, and is not meant to fail.
        Whole = "whole",
    }
);

axis!(
    /// What sets a cell for Windows or macOS apart.
    Twist {
        /// The linker drops each dylib that nothing refers to.
        DeadStrip = "deadstrip",
        /// The linker drops unused dylibs, and the only anchors are in the shim's object, as when C links a staticlib.
        ShimAnchors = "shim",
    }
);

impl Compiler {
    /// g++, unless this machine has only clang++.
    pub fn installed() -> Self {
        Self::ALL.iter().copied().find(|compiler| which::which(compiler.word()).is_ok()).unwrap_or(Self::Gcc)
    }
}

impl Library {
    /// Returns the library's target triple, or `None` for the host.
    pub fn target(self) -> Option<&'static str> {
        match self {
            Self::Arm | Self::ArmCuda => Some("aarch64-unknown-linux-gnu"),
            Self::Windows | Self::WindowsStandIn => Some("x86_64-pc-windows-msvc"),
            Self::MacOs => Some("aarch64-apple-darwin"),
            _ => None,
        }
    }

    pub fn is_optimised_slice(self) -> bool {
        matches!(self, Self::SliceOpenBlas | Self::SliceCuda | Self::SliceStaticMkl)
    }

    pub fn is_slice(self) -> bool {
        self == Self::Slice || self.is_optimised_slice()
    }

    pub fn is_arm(self) -> bool {
        matches!(self, Self::Arm | Self::ArmCuda)
    }

    /// Returns whether the target has no SDK here. Its programs are then `no_std`, and are inspected but not run.
    pub fn is_bare(self) -> bool {
        self.target().is_some() && !self.is_arm()
    }

    pub fn is_tensorflow(self) -> bool {
        matches!(self, Self::TensorFlow | Self::TensorFlowGpu)
    }
}

impl Mode {
    /// The value of `TENSORLINK_RUNTIME_PATH`.
    pub fn setting(self) -> &'static str {
        if self == Self::Origin { "origin:torch/lib" } else { self.word() }
    }
}

impl Task {
    /// The value of `TENSORLINK_STATIC_KEEP`.
    pub fn groups(self) -> &'static str {
        match self {
            Self::Inference => "inference",
            Self::TorchScript => "inference,jit",
            Self::Autograd => "inference,autograd",
            Self::Quantized => "inference,quantized",
            Self::Sparse => "inference,sparse",
            Self::Registry => "all",
        }
    }

    /// The value of `TENSORLINK_STATIC_OPS` in the section `listed`. Each cell also computes a sum.
    pub fn operators(self) -> &'static str {
        match self {
            Self::TorchScript => "add.Tensor,arange,matmul,relu,mul,select",
            _ => "add.Tensor,arange,ones,view,conv2d,matmul,softmax",
        }
    }

    /// Returns the feature of the probe crate that contains the task's code.
    pub fn feature(self) -> &'static str {
        if matches!(self, Self::Autograd | Self::Quantized | Self::Sparse) { "groups" } else { self.word() }
    }
}
