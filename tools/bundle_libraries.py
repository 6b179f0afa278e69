"""Bundles a wheel's libraries and their licences: bundle_libraries.py WHEEL CONDA_PREFIX OUTPUT"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import auditwheel.main
import auditwheel.policy
from auditwheel.libc import Libc
from auditwheel.wheeltools import InWheelCtx

MAX_WHEEL_BYTES = 80_000_000
# manylinux expects these on every system, but a minimal one lacks them.
DESKTOP_LIBRARIES = re.compile(r"lib(X|GL|ICE|SM|glib|gobject|gthread|expat|atomic)")
# Header-only libraries are compiled in, so they are not among the bundled files.
HEADER_PACKAGES = [
    "libcli11-dev",
    "libeigen3-dev",
    "libflatbuffers-dev",
    "libtomlplusplus-dev",
    "nlohmann-json3-dev",
]


class Package(NamedTuple):
    name: str
    version: str
    distributor: str
    licence: str
    licence_files: tuple[Path, ...]


def run_auditwheel(wheel: Path, prefix: Path, directory: Path) -> Path:
    """auditwheel has no option to bundle an allowed library, so it gets a stricter policy file."""
    policy_files = auditwheel.policy._POLICY_JSON_MAP
    policies = json.loads(policy_files[Libc.GLIBC].read_text())
    for policy in policies:
        allowed = policy["lib_whitelist"]
        policy["lib_whitelist"] = [name for name in allowed if not DESKTOP_LIBRARIES.match(name)]
    policy_files[Libc.GLIBC] = directory / "policy.json"
    policy_files[Libc.GLIBC].write_text(json.dumps(policies))
    os.environ["AUDITWHEEL_LD_LIBRARY_PATH"] = str(prefix / "lib")
    sys.argv = ["auditwheel", "repair", "-z", "0", "--wheel-dir", str(directory), str(wheel)]
    auditwheel.main.main()
    (repaired,) = directory.glob("*manylinux*.whl")
    return repaired


def query_dpkg(*arguments: str) -> str:
    return subprocess.check_output(["dpkg-query", *arguments], text=True)


def describe_debian_package(name: str) -> Package:
    version = query_dpkg("--show", "--showformat=${Version}", name)
    copyright_file = Path("/usr/share/doc", name, "copyright")
    return Package(name, version, "Debian", "see its copyright file", (copyright_file,))


def list_conda_licences(record: dict[str, Any]) -> list[Path]:
    directory = Path(record["extracted_package_dir"])
    return [path for path in directory.glob("*/licenses/**/*") if path.is_file()]


def index_conda_libraries(prefix: Path) -> dict[str, Package]:
    records = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    packages = {}
    for record in records:
        # Of the packages that one source is split into, only one may have its licence.
        texts = list_conda_licences(record) or [
            path
            for other in records
            if (other["version"], other["license"]) == (record["version"], record["license"])
            for path in list_conda_licences(other)
        ]
        version = f"{record['version']} {record['build']}"
        package = Package(record["name"], version, "conda-forge", record["license"], tuple(texts))
        for file in record["files"]:
            if (prefix / file).exists():
                packages[Path(file).name] = package
    return packages


def find_packages(libraries: list[Path], prefix: Path) -> set[Package]:
    conda_packages = index_conda_libraries(prefix)
    packages = {describe_debian_package(name) for name in HEADER_PACKAGES}
    for library in libraries:
        name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)
        if name in conda_packages:
            packages.add(conda_packages[name])
        else:
            packages.add(describe_debian_package(query_dpkg("--search", f"*/{name}").split(":")[0]))
    nanobind = metadata.distribution("nanobind")
    texts = tuple(Path(file.locate()) for file in nanobind.files or () if file.name == "LICENSE")
    packages.add(Package("nanobind", nanobind.version, "PyPI", "BSD-3-Clause", texts))
    # GCC's runtime is linked statically, under the licence of conda-forge's build of it.
    runtime = conda_packages["libstdc++.so.6"]
    version = subprocess.check_output(["c++", "-dumpfullversion"], text=True).strip()
    return packages | {runtime._replace(version=version, distributor="GCC")}


def write_licences(packages: set[Package], directory: Path) -> None:
    lines = [
        "# Bundled libraries\n",
        "Each package's licence texts are in the directory of its name, and `common` has the texts",
        "that they refer to. Its distributor has the source of this version. The shared libraries",
        "in `spikemotion.libs` can be replaced with your own builds.\n",
        "| package | version | distributor | licence |",
        "| --- | --- | --- | --- |",
    ]
    for package in sorted(packages):
        if not package.licence_files:
            sys.exit(f"{package.name}: expected a licence text, got none")
        lines.append("| " + " | ".join(package[:4]) + " |")
        (directory / package.name).mkdir(parents=True, exist_ok=True)
        for index, path in enumerate(sorted(package.licence_files), 1):
            shutil.copyfile(path, directory / package.name / f"{index}-{path.name}")
    shutil.copytree("/usr/share/common-licenses", directory / "common")
    (directory / "README.md").write_text("\n".join(lines) + "\n")


def main() -> None:
    wheel, prefix, output_directory = (Path(argument).resolve() for argument in sys.argv[1:])
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory:
        repaired = run_auditwheel(wheel, prefix, Path(directory))
        output = output_directory / repaired.name
        with InWheelCtx(repaired, output) as contents:
            packages = find_packages(list(contents.path.glob("spikemotion.libs/*")), prefix)
            (dist_info,) = contents.path.glob("*.dist-info")
            write_licences(packages, dist_info / "licenses/bundled")
    if (size := output.stat().st_size) > MAX_WHEEL_BYTES:
        sys.exit(f"{output}: expected at most {MAX_WHEEL_BYTES} bytes, got {size}")
    print(f"{output}: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
