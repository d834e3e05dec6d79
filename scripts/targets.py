"""What the fuzzing scripts share: the targets, their options, and how to build them."""

from __future__ import annotations

import argparse
import configparser
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FUZZ = ROOT / "fuzz"
ALL = sorted(path.stem for path in (FUZZ / "fuzz_targets").glob("*.rs"))
COMPILERS = ["naga", "spirt", "spirv_cross", "spirv_opt"]
# What takes too long to build for `cargo test`.
FEATURES = {"naga": "glslang", "spirt": "spirt", "spirv_cross": "spirv-cross"}
ENGINE = [target for target in ALL if target not in COMPILERS]


def named(names: Sequence[str], parser: argparse.ArgumentParser) -> list[str]:
    """The targets that a command line names, each once."""
    groups = {"all": ALL, "engine": ENGINE, **{target: [target] for target in ALL}}
    for name in names:
        if name not in groups:
            parser.error(f"there is no target called {name}; choose from {', '.join(groups)}")
    return list(dict.fromkeys(target for name in names for target in groups[name]))


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def seeds(target: str) -> Path:
    return FUZZ / "seeds" / target


def grown_corpus(target: str) -> Path:
    return FUZZ / "corpus" / target


def flags() -> list[str]:
    """libFuzzer's flags, from the file that continuous fuzzing reads too."""
    options = configparser.ConfigParser()
    options.read(FUZZ / "targets.options")
    return [f"-{name}={value}" for name, value in options["libfuzzer"].items()]


def build_folder() -> Path:
    return Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()


def output_of(command: Sequence[str | Path], **variables: str) -> str:
    """Runs a tool in the repository's root, and ends the script if that fails."""
    environment = {**os.environ, **variables}
    if shutil.which("ccache"):
        environment.setdefault("CXX", "ccache c++")
    try:
        done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True)
    except OSError as error:
        sys.exit(f"error: cannot run {command[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(f"error: {' '.join(map(str, command[:3]))} failed")
    return done.stdout


def host() -> str:
    return output_of(["rustc", "--print", "host-tuple"]).strip()


def build(targets: Sequence[str], folder: Path, options: Sequence[str], **variables: str) -> Path:
    """Builds with cargo-fuzz, and gives the folder of the binaries."""
    if subprocess.run(["cargo", "fuzz", "--version"], capture_output=True).returncode != 0:
        print("Installing cargo-fuzz.", flush=True)
        output_of(["cargo", "install", "cargo-fuzz", "--locked"])
    # Tracing comparisons takes two fifths of the time, and they say nothing of a plan's bytes.
    command = ["cargo", "fuzz", "build", "--no-trace-compares", "--target-dir", str(folder), *options]
    if features := [FEATURES[target] for target in targets if target in FEATURES]:
        command += ["--features", ",".join(features)]
    for selection in [[]] if set(targets) == set(ALL) else [[target] for target in targets]:
        output_of([*command, *selection], **variables)
    return folder / host() / "release"


def build_guided(targets: Sequence[str], asan: bool = False) -> Path:
    """Builds for fuzzing, with edge counters in spirv_opt's C++ if clang++ is there to add them."""
    # Each has a folder of its own, as other flags would rebuild everything.
    folder, variables = build_folder(), {}
    if "spirv_opt" in targets and shutil.which("clang++"):
        folder /= "cxx-coverage"
        variables["CXX"] = str(ROOT / "scripts" / "coverage-cxx")
    elif "spirv_opt" in targets:
        print("Without clang++ nothing guides spirv_opt, and it tries plans at random.", flush=True)
    if asan:
        folder /= "asan"
        variables["RUSTUP_TOOLCHAIN"] = os.environ.get("RUSTUP_TOOLCHAIN", "nightly")
    return build(targets, folder, ["--sanitizer", "address" if asan else "none"], **variables)


def spirv_morph() -> str:
    """The command: the one that SPIRV_MORPH_COMMAND names, or else this tree's."""
    if given := os.environ.get("SPIRV_MORPH_COMMAND"):
        return given
    print("Building spirv-morph for triage.", flush=True)
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, output_of(command).splitlines())
    return next(str(it["executable"]) for it in messages if it.get("executable"))
