"""Gives the wheel a oneDNN and an OpenMP runtime that nothing else in a process can replace.

Renaming the files, as auditwheel does, is not enough. PyTorch makes its own OpenMP's symbols
global, so oneDNN would bind to that one while nnopt's kernels kept another. The two would then
disagree on the thread count and compete for the cores, and GNU's hangs after a fork.
"""

import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection
from elftools.elf.hash import ELFHashTable
from elftools.elf.sections import SymbolTableSection

OPENMP, ONEDNN = "libnnopt-omp.so", "libnnopt-dnnl.so"
PRIVATE_NAMES = {"libomp.": OPENMP, "libgomp.": OPENMP, "libdnnl.": ONEDNN}


def patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output(["patchelf", *arguments], text=True)


def rename_symbols(library: Path, names: Mapping[str, str]) -> None:
    with tempfile.NamedTemporaryFile("w") as table:
        print(*(f"{old} {new}" for old, new in names.items()), sep="\n", file=table, flush=True)
        patchelf("--rename-dynamic-symbols", table.name, library)


def get_private_symbols(library: Path) -> dict[str, str]:
    with library.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym")
        assert isinstance(symbols, SymbolTableSection)
        return {
            symbol.name: f"nnopt_{symbol.name}"
            for symbol in symbols.iter_symbols()
            if isinstance(symbol["st_shndx"], int)
        }


def use_older_libstdcxx(library: Path) -> None:
    """oneDNN's only need of GCC 14's library is a function that calls std::terminate."""
    wanted, enough = "CXXABI_1.3.15", "GLIBCXX_3.4"
    with library.open("r+b") as file:
        needs = ELFFile(file).get_section_by_name(".gnu.version_r")
        assert isinstance(needs, GNUVerNeedSection)
        entries = {entry.name: entry for _, group in needs.iter_versions() for entry in group}
        if wanted not in entries:
            return
        # An entry starts with its name's hash, and has the name's position at byte 8.
        start = needs.data().index(struct.pack("=I", ELFHashTable.elf_hash(wanted)))
        for offset, field in (0, "vna_hash"), (8, "vna_name"):
            file.seek(needs["sh_offset"] + start + offset)
            file.write(struct.pack("=I", entries[enough][field]))
    rename_symbols(library, {"__cxa_call_terminate": "_ZSt9terminatev"})


def main() -> None:
    package, onednn, openmp = map(Path, sys.argv[1:])
    shutil.copyfile(onednn, package / ONEDNN)
    # LLVM's OpenMP ends the process on finding another copy registered under this name.
    (package / OPENMP).write_bytes(
        openmp.read_bytes().replace(b"__KMP_REGISTERED_LIB", b"__NNO_REGISTERED_LIB")
    )
    use_older_libstdcxx(package / ONEDNN)

    symbols = get_private_symbols(package / OPENMP)
    for library in (package / name for name in (OPENMP, ONEDNN, "libNNOptRuntime.so")):
        rename_symbols(library, symbols)
        patchelf("--set-soname", library.name, library)
        for needed in patchelf("--print-needed", library).split():
            for prefix, private in PRIVATE_NAMES.items():
                if needed.startswith(prefix):
                    patchelf("--replace-needed", needed, private, library)


if __name__ == "__main__":
    main()
