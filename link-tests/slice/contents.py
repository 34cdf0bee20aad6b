"""What the slice of PyTorch holds: its operators, and the source files that the matrix's program runs."""

from variants import Variant

VERSION = "2.6.0"

# These are registered, each with its real kernel for the CPU.
_OPERATORS = [
    "add.Tensor",
    "add_.Tensor",
    "add.out",
    "empty.memory_format",
    "resolve_conj",
    "resolve_neg",
    "to.dtype_layout",
]
# These call BLAS, a kernel that has code for AVX-512, and the kernel that nvcc compiles.
# The generator refuses `fill_` without `fill`.
_RELEASE_OPERATORS = ["mm", "mm.out", "_weight_int8pack_mm", "fill_.Scalar", "fill.Scalar"]

# The dispatch keys that have a generated member, with the number of parts that later releases split it into.
SHARDS = {"CPU": 4, "CompositeImplicitAutograd": 1}
# In the order of PyTorch's own link.
INSTRUCTION_SETS = ["DEFAULT", "AVX2", "AVX512"]


def _units(folder: str, names: str) -> list[str]:
    return [f"{folder}/{name}.cpp" for name in names.split()]


# What every variant has. The files that start with `generated/` are written by PyTorch's generator.
_COMMON = {
    "torch_cpu": [
        *_units("generated", "UfuncCPU_add RegisterBackendSelect RegisterSchema OperatorsEverything"),
        *_units("ATen/native", "BinaryOps TensorFactories TensorConversions UnaryOps DispatchStub TypeProperties"),
        *_units(
            "ATen",
            """TensorIterator Context EmptyTensor ExpandUtils MemoryOverlap NamedTensorUtils record_function
            ParallelCommon DeviceAccelerator""",
        ),
        *_units("ATen/detail", "CPUGuardImpl CUDAHooksInterface HIPHooksInterface MPSHooksInterface XPUHooksInterface"),
        *_units(
            "ATen/core",
            """BackendSelectFallbackKernel VariableFallbackKernel VariableHooksInterface NamedTensor Tensor
            function_schema interned_strings
            register_symbols ivalue library operator_name tensor_type type type_factory union_type
            boxing/KernelFunction op_registration/infer_schema
            dispatch/Dispatcher dispatch/DispatchKeyExtractor dispatch/ObservedOperators dispatch/OperatorEntry""",
        ),
        *_units("torch/csrc/jit/frontend", "function_schema_parser schema_type_parser lexer strtod source_range"),
        "caffe2/core/common.cc",
    ],
    "c10_cuda": _units(
        "c10/cuda", "impl/CUDAGuardImpl CUDADeviceAssertionHost CUDAFunctions CUDAException CUDAMiscFunctions"
    ),
    "c10": [
        *_units(
            "c10/core",
            """Allocator AutogradState CPUAllocator DefaultDtype Device DeviceType DispatchKey DispatchKeySet GradMode
            InferenceMode Scalar ScalarType Storage StorageImpl SymInt TensorImpl TensorOptions UndefinedTensorImpl
            impl/COW impl/COWDeleter impl/DeviceGuardImplInterface impl/GPUTrace impl/LocalDispatchKeySet
            impl/PyObjectSlot impl/SizesAndStrides impl/alloc_cpu""",
        ),
        *_units(
            "c10/util",
            """Backtrace Exception Logging SmallVector StringUtil ThreadLocalDebugInfo Type_demangle UniqueVoidPtr env
            flags_use_no_gflags numa typeid""",
        ),
    ],
}
_OF_PLAIN = {"torch_cpu": ["ATen/ParallelNative.cpp"]}
_OF_RELEASE = {
    "torch_cpu": [
        "ATen/ParallelOpenMP.cpp",
        "generated/core/TensorMethods.cpp",
        *_units("ATen/native", "LinearAlgebra CPUBlas Resize Fill"),
    ],
    "c10": ["c10/util/ParallelGuard.cpp"],
}
_OF_CUDA = {
    "torch_cuda": ["ATen/native/cuda/FillKernel.cu", "ATen/cuda/detail/CUDAHooks.cpp", "generated/RegisterCUDA.cpp"]
}


def operators(variant: Variant) -> list[str]:
    return _OPERATORS + (_RELEASE_OPERATORS if variant.is_release else [])


def _registrations(variant: Variant) -> list[str]:
    if not variant.is_split:
        return [f"generated/Register{key}.cpp" for key in SHARDS]
    return [f"generated/Register{key}_{shard}.cpp" for key, count in SHARDS.items() for shard in range(count)]


def _kernels(variant: Variant) -> list[str]:
    """CMake names the copy of a kernel for each instruction set like `Kernel.cpp.AVX2.cpp`."""
    add = "generated/UfuncCPUKernel_add.cpp"
    if not variant.is_release:
        return [add]
    return [
        f"{kernel}.{name}.cpp" for name in INSTRUCTION_SETS for kernel in (add, "ATen/native/cpu/int8mm_kernel.cpp")
    ]


def archives(variant: Variant) -> dict[str, list[str]]:
    """Returns each archive with its source files."""
    own = _OF_RELEASE if variant.is_release else _OF_PLAIN
    found = {name: [*own.get(name, []), *units] for name, units in _COMMON.items()}
    found["torch_cpu"] = [*_registrations(variant), *found["torch_cpu"], *_kernels(variant)]
    return found | (_OF_CUDA if variant.has_cuda else {})
