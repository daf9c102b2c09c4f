"""A compiler for functions that only kernels call (see runtime.kernels).

Numba optimises each function together with everything below it, and emits machine code for all of
that, so a deep call tree is compiled many times over. Here a function stays as LLVM code until a
kernel links it in, which more than halves the first run's wait. The machine code is as good.

This leans on Numba's internals, so a version that it has not been tested on uses Numba's own way.
"""

from types import SimpleNamespace
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_TESTED = {(0, 68)}


class _UnfinishedLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # Numba would store the function's Python environment in machine code that is not there.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _LinkOnly(Compiler):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.state.library = _UnfinishedLibrary(self.state.targetctx.codegen(), "subkernel")


LINK_ONLY = _LinkOnly if numba.version_info.short in _TESTED else Compiler
