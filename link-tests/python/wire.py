"""Values as the program in fixtures/replay reads and writes them."""

from typing import Any

import torch

LAYOUTS = [torch.strided, torch.sparse_coo, torch.sparse_csr, torch._mkldnn]
LAYOUTS += [torch.sparse_csc, torch.sparse_bsr, torch.sparse_bsc, torch.jagged]
MEMORY_FORMATS = [torch.contiguous_format, torch.preserve_format, torch.channels_last, torch.channels_last_3d]
DEFAULT = {"default": True}


def call(name: str, *arguments: Any) -> dict[str, Any]:
    return {"call": name, "arguments": list(arguments)}


class Encoder:
    """Encodes the arguments of one call. Tensors that share a storage share it on the other side too."""

    def __init__(self) -> None:
        self.storages: list[str] = []
        self.known: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        match value:
            case None | bool() | int() | str():
                return value
            case float():
                return {"real": repr(value)}
            case complex():
                return {"real": repr(value.real), "imaginary": repr(value.imag)}
            case list() | tuple():
                return [self.encode(item) for item in value]
            case torch.dtype():
                return {"dtype": str(value)}
            case torch.device():
                return {"device": str(value)}
            case torch.layout():
                return LAYOUTS.index(value)
            case torch.memory_format():
                return MEMORY_FORMATS.index(value)
            case torch.Tensor():
                return self.dense(value) if value.layout == torch.strided else self.sparse(value)
        raise TypeError(f"cannot encode {type(value).__name__}")

    def dense(self, tensor: torch.Tensor) -> Any:
        if tensor._is_zerotensor():
            return call("aten::_efficientzerotensor", list(tensor.shape), self.encode(tensor.dtype))
        storage = tensor.untyped_storage()
        index = self.known.setdefault(storage._cdata, len(self.storages))
        if index == len(self.storages):
            self.storages.append(torch.empty(0, dtype=torch.uint8).set_(storage).numpy().tobytes().hex())
        empty = call("aten::empty.memory_format", [0], self.encode(tensor.dtype))
        place = [{"storage": index}, tensor.storage_offset(), list(tensor.shape), list(tensor.stride())]
        encoded = call("aten::set_.source_Storage_storage_offset", empty, *place)
        encoded = call("aten::_conj", encoded) if tensor.is_conj() else encoded
        return call("aten::_neg_view", encoded) if tensor.is_neg() else encoded

    def sparse(self, tensor: torch.Tensor) -> Any:
        rest = [tensor.shape, tensor.dtype, tensor.layout, tensor.device]
        if tensor.layout == torch.sparse_coo:
            parts = [tensor._indices(), tensor._values(), *rest, None, tensor.is_coalesced()]
            return call("aten::_sparse_coo_tensor_unsafe", *self.encode(parts))
        by_rows = tensor.layout in (torch.sparse_csr, torch.sparse_bsr)
        outer = tensor.crow_indices() if by_rows else tensor.ccol_indices()
        inner = tensor.col_indices() if by_rows else tensor.row_indices()
        return call("aten::_sparse_compressed_tensor_unsafe", *self.encode([outer, inner, tensor.values(), *rest]))


def decode(value: Any) -> Any:
    match value:
        case list():
            return [decode(item) for item in value]
        case {"real": real, "imaginary": imaginary}:
            return complex(float(real), float(imaginary))
        case {"real": real}:
            return float(real)
        case {"dtype": name, "sizes": sizes, "data": data}:
            dtype = getattr(torch, name)
            flat = torch.frombuffer(bytearray.fromhex(data), dtype=dtype) if data else torch.empty(0, dtype=dtype)
            return flat.reshape(sizes)
    return value


def plain(value: Any) -> Any:
    """A result of Python's, in the form that `decode` gives."""
    match value:
        case list() | tuple():
            return [plain(item) for item in value]
        case torch.Tensor() if value._is_zerotensor():
            return torch.zeros(value.shape, dtype=value.dtype)
        case torch.Tensor():
            return value.detach().to_dense().resolve_conj().resolve_neg()
    return value
