"""The commands that compile the slice. The flags of the optimised variants are those of PyTorch's CMake files.

Every path is relative to the work folder, so that no path of the user's gets into a response file or an object.
"""

from dataclasses import dataclass

from variants import Variant

_CUDA = "toolkit/targets/x86_64-linux"
_NVIDIA_HEADERS = [f"packages/nvidia/{name}/include" for name in ["cuda_runtime", "cuda_nvcc", "nvml_dev"]]
_CODE = ["-fPIC", "-ffunction-sections", "-fdata-sections", "-Wno-psabi"]
_RELEASE = ["-O2", "-fopenmp", "-fvisibility=hidden", "-fvisibility-inlines-hidden", "-fno-math-errno"]
_RELEASE += ["-fno-trapping-math"]
_VECTOR_FLAGS = {
    "DEFAULT": [],
    "AVX2": ["-mavx2", "-mfma", "-mf16c"],
    "AVX512": ["-mavx512f", "-mavx512bw", "-mavx512vl", "-mavx512dq", "-mfma"],
}
_NVCC = ["-gencode=arch=compute_80,code=sm_80", "--expt-relaxed-constexpr", "--expt-extended-lambda"]
_NVCC += [f"-D__CUDA_NO_{name}__" for name in ["HALF_OPERATORS", "HALF_CONVERSIONS", "HALF2_OPERATORS"]]
_NVCC += ["-D__CUDA_NO_BFLOAT16_CONVERSIONS__", "-DCUDA_HAS_FP16=1", "-Xfatbin=-compress-all"]


def _capability(name: str) -> list[str]:
    return [f"-DCPU_CAPABILITY={name}", f"-DCPU_CAPABILITY_{name}", *_VECTOR_FLAGS[name]]


@dataclass(frozen=True)
class Commands:
    variant: Variant
    compiler: str

    def _source_flags(self) -> list[str]:
        folders, defines = ["tree", "own", *_NVIDIA_HEADERS], ["NDEBUG", "FMT_HEADER_ONLY", "AT_PER_OPERATOR_HEADERS"]
        if self.variant.is_release:
            defines += ["HAVE_AVX2_CPU_DEFINITION", "HAVE_AVX512_CPU_DEFINITION"]
        else:
            folders.append("own/stand-in")
        if self.variant.has_cuda:
            folders += ["toolkit/include", f"{_CUDA}/include"]
        return ["-std=c++17", "-w", *(f"-I{folder}" for folder in folders), *(f"-D{name}" for name in defines)]

    def _code_flags(self) -> list[str]:
        return _CODE + (_RELEASE if self.variant.is_release else ["-O0"])

    def _cxx(self, instruction_set: str = "DEFAULT") -> list[str]:
        return [self.compiler, "-pipe", *self._source_flags(), *self._code_flags(), *_capability(instruction_set)]

    def of_header(self, header: str) -> list[str]:
        # Without this option clang instantiates the header's templates again for each file.
        once = ["-fpch-instantiate-templates"] if "clang" in self.compiler else []
        return [*self._cxx(), *once, "-x", "c++-header", header]

    def of_own(self, source: str) -> list[str]:
        return [*self._cxx(), "-c", source]

    def of_unit(self, unit: str, header: str) -> list[str]:
        if unit.endswith(".cu"):
            host = ["-ccbin", self.compiler, *(f"-Xcompiler={flag}" for flag in self._code_flags())]
            return ["toolkit/bin/nvcc", *host, *self._source_flags(), *_NVCC, "-c", f"tree/{unit}"]
        for instruction_set in _VECTOR_FLAGS:
            source = unit.removesuffix(f".{instruction_set}.cpp")
            if source != unit:
                return [*self._cxx(instruction_set), "-c", f"tree/{source}"]
        return [*self._cxx(), "-include", header, "-c", f"tree/{unit}"]
