"""A torch build that has dropped the probed GPU.

CUDA 12.8 supports Pascal cards, and torch's build for it does not. It imports, and then has "no kernel image".
"""

import re
from collections.abc import Iterator, Mapping

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from wheelhouse.bundling.checks.gpu import cuda_of
from wheelhouse.bundling.proof import WheelInfo
from wheelhouse.host.tables import table
from wheelhouse.model.records import Closure, Package
from wheelhouse.targets.facts import dotted, numbers_in

_PIN = re.compile(r"([\w.-]+)(?:\[.*?\])? *\(?== *([\d.]+)")


def torch_warnings(closure: Closure, wheels: Mapping[str, WheelInfo]) -> Iterator[str]:
    target = closure.target
    torch = next((package for package in closure.packages if package.name == "torch"), None)
    if torch is None or not target.facts.gpus:
        return
    built_for = _cuda_versions(torch, closure, wheels["torch"])
    for row in table(__file__, "torch_gpus")["builds"]:
        cuda = next((version for version in row["cuda"] if version in built_for), None)
        if cuda and SpecifierSet(row["torch"]).contains(Version(torch.version).base_version):
            for gpu in dict.fromkeys(target.facts.gpus):
                if gpu.capability and gpu.capability < (numbers_in(row["oldest"]) or ()):
                    yield (
                        f"{target.name}: torch {torch.version} for CUDA {cuda} does not support the probed server's"
                        f" {gpu.name} (compute capability {dotted(gpu.capability)}; it needs {row['oldest']})."
                        f" Use PyTorch's {row['instead']} build"
                    )


def _cuda_versions(torch: Package, closure: Closure, wheel: WheelInfo) -> set[str]:
    """Return the CUDA versions that a build is for.

    A build from the main index shows its CUDA version only in its dependencies, which are for Linux.
    """
    releases = [("torch", torch.version)]
    if "+" not in torch.version and closure.target.is_linux:
        releases += [(package.name, package.version) for package in closure.packages if package.name in torch.requires]
        releases += [(pin[1], pin[2]) for pin in map(_PIN.match, wheel.metadata.requires) if pin]
    return {dotted(cuda) for name, version in releases if (cuda := cuda_of(name, version))}
