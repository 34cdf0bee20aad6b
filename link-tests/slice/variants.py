"""The ways in which the slice is built."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    # PyTorch's word for the BLAS. A variant with one is also built as PyTorch's `Release` is: optimised, with OpenMP,
    # and with a copy of each CPU kernel for AVX2 and for AVX-512.
    blas: str | None = None
    # Whether the generated members are split and named as they are from PyTorch 2.7 on.
    is_split: bool = False
    # Whether it has a slice of `libtorch_cuda.a`.
    has_cuda: bool = False

    @property
    def is_release(self) -> bool:
        return self.blas is not None


VARIANTS = {
    "plain": Variant(),
    "openblas": Variant(blas="open", is_split=True),
    "mkl-cuda": Variant(blas="mkl", has_cuda=True),
}
