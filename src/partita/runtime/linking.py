"""Compile a kernel and all that it calls as one program (see runtime.kernels).

Numba optimises each function together with everything below it, and emits machine code for all of
that, so a deep call tree is compiled many times over. Here an inner function stays as LLVM code
until a kernel links it in, which shortens the first run's wait. It is then private to that kernel,
so LLVM can drop the fields of a large NamedTuple that it does not read, which shortens each call.

Cached kernels are loaded without all that Numba imports in order to compile.

This leans on Numba's internals, so a version that it has not been tested on uses Numba's own way.
"""

import secrets
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite.binding import Linkage, parse_assembly, parse_bitcode
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys

from partita.runtime import head_start

IS_TESTED = numba.version_info.short in {(0, 68)}


class _Part(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # Numba would store the function's Python environment in machine code that is not there.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _Whole(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr and function.name.startswith("_ZN"):
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class _Stored(CompileResultCacheImpl):
    def reduce(self, result: Any) -> Any:
        # Inner functions never use their Python environments, and each would import its module.
        return *super().reduce(result)[:-1], ()

    def rebuild(self, context: Any, stored: Any) -> Any:
        # The LLVM code is read only to link another kernel with it. Numba needs just one name.
        (name, kind, (machine_code, bitcode)), description, *rest = stored
        entry = f'define void @"{description.llvm_cpython_wrapper_name}"() {{ ret void }}'
        library = name, kind, (machine_code, parse_assembly(entry).as_bitcode())
        result = super().rebuild(context, (library, description, *rest))
        result.library._get_module_for_linking = lambda: parse_bitcode(bitcode)
        return result


class _Cache(FunctionCache):
    _impl_class = _Stored

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # Numba numbers its files, so two processes could store different code under one name.
        stem = self._impl.filename_base
        self._cache_file._data_name = lambda _: f"{stem}.{secrets.token_hex(8)}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        head_start.wait_for(self._py_func.__module__)
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def enable_caching(dispatcher: Any) -> None:
    """Keep a compiled function's machine code on disk."""
    if IS_TESTED:
        dispatcher._cache = _Cache(dispatcher.py_func)
    else:
        dispatcher.enable_caching()


def _compiler(library: type) -> type:
    class IntoLibrary(Compiler):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs)
            self.state.library = library(self.state.targetctx.codegen(), library.__name__)
            self.state.library.enable_object_caching()

    return IntoLibrary if IS_TESTED else Compiler


PART, WHOLE = _compiler(_Part), _compiler(_Whole)
