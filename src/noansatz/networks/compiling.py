"""How kernels are compiled and cached."""

import hashlib
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types.misc import unliteral
from numba.extending import intrinsic


class _PieceLibrary(JITCodeLibrary):
    """Code that is only ever linked into a kernel.

    Numba would optimise it, and make machine code of it, again within each of its callers.
    """

    def add_ir_module(self, module: Any) -> None:
        """Our loops are short, so the code that would unroll them costs more than it saves."""
        hint = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
        loop = module.add_metadata([hint])
        loop.operands = (loop, hint)  # LLVM wants a loop's description to start with itself.
        for function in module.functions:
            for block in function.blocks:
                if block.terminator.opname == "br":
                    block.terminator.set_metadata("llvm.loop", loop)
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        bodies = {f: f.linkage for f in self._final_module.functions if not f.is_declaration}
        for function in bodies:
            function.linkage = "available_externally"
        super()._finalize_specific()
        for function, linkage in bodies.items():
            function.linkage = linkage


class _PieceCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        super().__init__(typing, target, _PieceLibrary(target.codegen(), "piece"), *others)


# NaN and infinity keep their meaning: kernels use them to reject a step.
_ARITHMETIC = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}
# Pieces allocate nothing, so they need no reference counts, which cost more than a small step.
_PIECE = {
    **_ARITHMETIC,
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": _PieceCompiler,
}
OVERLOAD: dict[str, Any] = {"jit_options": {"forceinline": True, **_PIECE}, "strict": False}
_FIRST_CALL = threading.Lock()


def piece[F: Callable[..., Any]](function: F) -> F:
    """A part of a kernel. It cannot allocate, return an array, or be called from Python."""
    return cast(F, _for_any_value(numba.njit(**_PIECE)(function)))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A `piece` that is merged into its callers."""
    return cast(F, _for_any_value(numba.njit(forceinline=True, **_PIECE)(function)))


@intrinsic
def keep_apart(_: Any) -> Any:
    """Keeps the piece that calls it from being merged into its callers."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")  # Numba passes it down from callers.
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return numba.types.none(), generate


def _for_any_value(compiled: Any) -> Any:
    """Numba would compile a function again for each constant that it is called with."""
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template(tuple(map(unliteral, kinds)), named)
    return compiled


def kernel[F: Callable[..., Any]](function: F) -> F:
    """An entry point: cached on disk, and run without the interpreter's lock."""
    # Numba watches only the entry point's own file, and names its cache after the function.
    function.__qualname__ += f"_{_source_digest(Path(function.__code__.co_filename).parent)}"
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_ARITHMETIC)(function)
    with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
        compiled.enable_caching()

    @wraps(function)
    def run(*arguments: Any) -> Any:
        if not compiled.overloads:
            # Numba types arguments outside its own lock, which can upset another thread's compiler.
            with _FIRST_CALL, event.install_listener("numba:compile", _CompileNotice()):
                compiled.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    run.compiled = compiled  # type: ignore[attr-defined]
    return cast(F, run)


@cache
def _source_digest(folder: Path) -> str:
    sources = sorted({*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")})
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


@cache
def _say_compiling() -> None:
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        print("\rCompiling for this processor; later runs start at once.", file=sys.stderr)


class _CompileNotice(event.Listener):
    def on_start(self, _: object) -> None:
        _say_compiling()

    def on_end(self, _: object) -> None:
        pass
