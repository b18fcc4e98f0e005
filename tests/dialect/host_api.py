#!/usr/bin/env python3
"""Checks the include tree's host declarations against the toolkit's: numbers, layouts and types."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
VENDOR = Path(os.environ.get("GPUSHIM_TEST_VENDOR", ROOT / ".vendor"))
OURS = [f"-isystem{ROOT}/shim/compiler/include/cuda", "-include", "gpushim/prelude.h", "-xcuda"]
OURS += ["--cuda-device-only", "-nocudainc", "-nocudalib", "--offload-arch=sm_80"]
THEIRS = [
    "-xc++",
    f"-isystem{VENDOR}/cuda12/nvidia/cuda_runtime/include",
    f"-isystem{VENDOR}/cuda12/nvidia/cuda_nvcc/include",
    f"-isystem{VENDOR}/libraries/targets/x86_64-linux/include",
    f"-isystem{VENDOR}/cccl/include/cccl",
]
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("cuda_runtime_api", "cuda", "cublas_v2", "cufft"))
HOST_NAME = re.compile(r"cuda[A-Z]|cublas|cufft|cu[A-Z]|CU")
# Device functions, and the one that only clang calls.
LEFT_OUT = re.compile(r"cuC[a-z]+$|cuComplex|cuDoubleComplex|cudaConfigureCall|cudaGridDep|cudaTrigger|cudaGraphSetCond")


def clang(flags: list[str], text: str) -> str:
    command = [os.environ.get("CLANG", "clang-19"), "-std=c++17", "-w", *flags, "-"]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def facts(node: dict[str, Any]) -> Iterator[str]:
    """Constant expressions that must have one value under both sets of headers."""
    kind, name, inner = node.get("kind"), node.get("name", ""), node.get("inner", [])
    if kind in ("TranslationUnitDecl", "LinkageSpecDecl", "EnumDecl"):
        for child in inner:
            yield from facts(child)
    elif not HOST_NAME.match(name) or LEFT_OUT.match(name):
        return
    elif kind == "EnumConstantDecl":
        yield name
    elif kind == "FunctionDecl":
        signature = node["type"]["qualType"].replace("(", "(*)(", 1)
        yield f"sizeof(static_cast<{signature}>({name}))"
    elif kind == "CXXRecordDecl" and node.get("completeDefinition"):
        yield f"sizeof({name})"
        yield f"alignof({name})"
        # The second kind is a member of an unnamed union.
        members = (child for child in inner if child["kind"] in ("FieldDecl", "IndirectFieldDecl"))
        for field in (member["name"] for member in members if "name" in member):
            yield f"__builtin_offsetof({name}, {field})"
            yield f"sizeof({name}::{field})"


def values(flags: list[str], expressions: list[str]) -> list[str]:
    listed = ",\n".join(f"(long)({expression})" for expression in expressions)
    # Host functions can be named only from the host's side.
    table = f"struct Table {{ long values[{len(expressions)}]; }};"
    table += f"struct Host {{ static constexpr Table table = {{{listed}}}; }};"
    table += "__attribute__((device)) Table facts = Host::table;"
    module = clang([*flags, "-S", "-emit-llvm", "-o-"], HEADERS + table)
    return re.findall(r"i64 (-?\d+)", next(line for line in module.splitlines() if line.startswith("@facts")))


def main() -> int:
    expressions = list(facts(json.loads(clang([*OURS, "-fsyntax-only", "-Xclang", "-ast-dump=json"], HEADERS))))
    expressions += re.findall(r"#define ((?:cuda|CU_)\w+) \(?-?\d", clang([*OURS, "-E", "-dM"], HEADERS))
    rows = zip(expressions, values(OURS, expressions), values(THEIRS, expressions), strict=True)
    wrong = [f"{expression} is {ours}, not {theirs}" for expression, ours, theirs in rows if ours != theirs]
    print(*wrong, f"{len(expressions) - len(wrong)} passed, {len(wrong)} failed", sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
