"""Compiles an exported program into an AOTInductor package that carries the conditions on its inputs.

Copy this file beside your export script, and call `compile_package`. It needs PyTorch 2.6 or later.
"""

from __future__ import annotations

import json
import os
from typing import Any

import sympy
import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree
from torch.utils._sympy.printers import PythonPrinter


def compile_package(
    exported: ExportedProgram, path: str | os.PathLike[str], inductor_configs: dict[str, Any] | None = None
) -> None:
    """Works like `torch._inductor.aoti_compile_and_package`, and adds the conditions to the package's metadata."""
    conditions = _conditions(exported)
    configs = dict(inductor_configs or {})
    metadata = configs.get("aot_inductor.metadata", {})
    configs["aot_inductor.metadata"] = {**metadata, "tensorlink.conditions": json.dumps(conditions)}
    if conditions["state"]:
        # Older releases compile a small buffer, such as a position, in as a constant, and lose each change to it.
        configs["always_keep_tensor_constants"] = True
        # Both kinds of folding take a buffer for a constant, and would compute from its first value for ever.
        configs["joint_graph_constant_folding"] = False
        configs["aot_inductor.use_runtime_constant_folding"] = False
    torch._inductor.aoti_compile_and_package(exported, package_path=os.fspath(path), inductor_configs=configs)


def _conditions(exported: ExportedProgram) -> dict[str, Any]:
    specs = exported.graph_signature.input_specs
    nodes = [node for node in exported.graph.nodes if node.op == "placeholder"]
    user_nodes = [node for node, spec in zip(nodes, specs) if spec.kind.name == "USER_INPUT"]
    # A package takes only the tensors. Any other input is compiled in.
    positions = [at for at, node in enumerate(user_nodes) if isinstance(node.meta.get("val"), torch.Tensor)]
    tensors = [user_nodes[at].meta["val"] for at in positions]
    symbols = _symbols(tensors)
    guards = _guards(exported, positions, tensors, symbols)

    # Only the functional form of the program says what a call writes to.
    functional = exported.run_decompositions({}).graph_signature
    state = [*functional.buffers_to_mutate.values(), *getattr(functional, "parameters_to_mutate", {}).values()]
    inputs = [
        {
            "name": user_nodes[at].name,
            "dtype": str(tensor.dtype).removeprefix("torch."),
            "device": tensor.device.type,
            "written": functional.user_inputs[at] in functional.user_inputs_to_mutate.values(),
            "dimensions": [_dimension(exported, *pair) for pair in zip(tensor.size(), tensor.stride())],
        }
        for at, tensor in zip(positions, tensors)
    ]
    named = {str(symbol): formula for symbol, formula in symbols.items()}
    return {"version": 1, "symbols": named, "inputs": inputs, "guards": guards, "state": state}


def _formula(size: Any) -> Any:
    return size.node.expr if isinstance(size, torch.SymInt) else sympy.Integer(size)


def _dimension(exported: ExportedProgram, size: Any, stride: Any) -> dict[str, Any]:
    formula = _formula(size)
    least, most = (int(formula), int(formula)) if formula.is_Integer else (0, None)
    if bounds := exported.range_constraints.get(formula):
        least = int(bounds.lower)
        most = int(bounds.upper) if bounds.upper < 2**63 - 1 else None
    printer = PythonPrinter()
    return {"size": printer.doprint(formula), "stride": printer.doprint(_formula(stride)), "min": least, "max": most}


def _symbols(tensors: list[torch.Tensor]) -> dict[Any, str]:
    """Returns how each symbol follows from the inputs. One may occur only inside a size, as in `2 * n + 1`."""
    places = [
        (f"inputs[{at}].{method}()[{dimension}]", _formula(number))
        for method in ("size", "stride")
        for at, tensor in enumerate(tensors)
        for dimension, number in enumerate(getattr(tensor, method)())
    ]
    symbols: dict[Any, str] = {}
    for place, formula in sorted(places, key=lambda pair: ("stride" in pair[0], not pair[1].is_Symbol)):
        for symbol in formula.free_symbols - symbols.keys():
            offset, term = formula.as_coeff_Add()
            factor, rest = term.as_coeff_Mul()
            if rest == symbol:
                symbols[symbol] = place if formula == symbol else f"({place} - ({offset})) // {factor}"
    return symbols


def _guards(
    exported: ExportedProgram, positions: list[int], tensors: list[torch.Tensor], symbols: dict[Any, str]
) -> list[str]:
    """Returns the relations that the model's code assumes, such as that one input is no longer than another."""
    if not hasattr(exported, "_guards_code"):
        return _traced_guards(tensors[0].fake_mode.shape_env, symbols) if symbols else []

    names = exported.module_call_graph[0].signature.forward_arg_names or []
    paths = [path for path, _ in pytree.tree_leaves_with_path(exported.example_inputs)]
    # A guard on the tensor that an example was sliced from says nothing about the input itself.
    guards = [guard for guard in exported._guards_code if "._base" not in guard]
    for index, at in enumerate(positions):
        group, argument, *rest = paths[at]
        if group.idx == 0:
            name = names[argument.idx]
            variadic, _, number = name.rpartition("_")
            sources = [f"L[{name!r}]", f"L[{variadic!r}][{number}]"]
        else:
            sources = [f"L[{argument.key!r}]", f"L['kwargs'][{argument.key!r}]"]
        for source in [f"L['flat_args'][{at}]", *(source + pytree.keystr(rest) for source in sources)]:
            guards = [guard.replace(f"{source}.", f"inputs[{index}].") for guard in guards]
    if unknown := [guard for guard in guards if "L[" in guard]:
        raise ValueError(f"cannot tell which input this guard is about: {unknown[0]}")
    return guards


def _traced_guards(shape_env: Any, symbols: dict[Any, str]) -> list[str]:
    """Before PyTorch 2.9 only the tracer has the guards, each with the symbols that were in use when it was made."""
    assertions = [it for of_symbol in shape_env.deferred_runtime_asserts.values() for it in of_symbol]
    formulas = [shape_env.replace(guard.expr) for guard in [*shape_env.guards, *assertions]]
    relations = [it for it in formulas if it.free_symbols and it.free_symbols <= symbols.keys() and not _is_bound(it)]
    places = {symbol: sympy.Symbol(f"({place})", integer=True) for symbol, place in symbols.items()}
    return [PythonPrinter().doprint(it.xreplace(places)) for it in relations]


def _is_bound(formula: Any) -> bool:
    """Returns whether a guard only bounds one symbol, which the range of that symbol already does."""
    if len(formula.free_symbols) > 1 or not isinstance(formula, (sympy.Le, sympy.Lt, sympy.Ge, sympy.Gt)):
        return False
    _, term = (formula.lhs - formula.rhs).as_coeff_Add()
    return bool(term.as_coeff_Mul()[1].is_Symbol)
