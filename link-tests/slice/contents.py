"""What the slice of PyTorch holds: its operators, and the source files that the matrix's program runs."""

VERSION = "2.6.0"

# These are registered, each with its real kernel for the CPU.
OPERATORS = [
    "add.Tensor",
    "add_.Tensor",
    "add.out",
    "empty.memory_format",
    "resolve_conj",
    "resolve_neg",
    "to.dtype_layout",
]


def _units(folder: str, names: str) -> list[str]:
    return [f"{folder}/{name}.cpp" for name in names.split()]


# Each archive, with its source files. Those that start with `generated/` are written by PyTorch's generator.
ARCHIVES = {
    "torch_cpu": [
        *_units(
            "generated",
            """UfuncCPUKernel_add UfuncCPU_add RegisterCPU RegisterCompositeImplicitAutograd RegisterBackendSelect
            RegisterSchema OperatorsEverything""",
        ),
        *_units("ATen/native", "BinaryOps TensorFactories TensorConversions UnaryOps DispatchStub TypeProperties"),
        *_units(
            "ATen",
            """TensorIterator Context EmptyTensor ExpandUtils MemoryOverlap NamedTensorUtils record_function
            ParallelNative ParallelCommon DeviceAccelerator""",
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
    "c10_cuda": _units("c10/cuda", "impl/CUDAGuardImpl CUDAFunctions CUDAException CUDAMiscFunctions"),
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
