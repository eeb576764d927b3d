"""Whether a closure's CUDA suits a probed server's driver and GPUs."""

import re
from collections.abc import Iterator

import msgspec

from wheelhouse.host.tables import table
from wheelhouse.host.text import human_size
from wheelhouse.model.records import Closure, Package
from wheelhouse.targets.facts import Facts, Numbers, dotted, numbers_in
from wheelhouse.targets.target import Target

_ANY_MINOR = 99
_IN_VERSION = re.compile(r"\+(?:.*\.)?cu(?:da)?(\d\d)(\d?)")  # torch 2.5.1+cu124
_IN_NAME = re.compile(r"-cu(?:da)?(1\d)(\d?)x?(?:-|$)")  # nvidia-cublas-cu12, cupy-cuda12x, jax-cuda12-plugin
_NUMBERED_AS_CUDA = re.compile(r"cuda-toolkit|nvidia-(?:cuda-runtime|cuda-nvrtc|cublas)(?:-cu\d+)?")
# xgboost brings NCCL alone, and has no build without it under its own name.
_COMPUTES = re.compile(r"nvidia-(?:cuda-runtime|cublas|cudnn|cufft|cusolver|cusparse)|cupy-|jax-cuda")


class _Cuda(msgspec.Struct, frozen=True):
    release: Numbers
    driver: Numbers
    oldest_gpu: Numbers
    unknown_gpu: Numbers
    flavour: str

    def objection(self, facts: Facts) -> str:
        if facts.nvidia_driver and facts.nvidia_driver < self.driver:
            driver, needed = dotted(facts.nvidia_driver), dotted(self.driver)
            return f"needs NVIDIA's driver {needed} or later, and the probed server has {driver}"
        for gpu in facts.gpus or ():
            if gpu.capability and not self.oldest_gpu <= gpu.capability < self.unknown_gpu:
                return f"does not support the probed server's {gpu.name} (compute capability {dotted(gpu.capability)})"
        return ""


def gpu_warnings(closure: Closure) -> Iterator[str]:
    target, facts = closure.target, closure.target.facts
    if facts.gpus is None or not (
        built := [(cuda, package) for package in closure.packages if (cuda := cuda_of(package.name, package.version))]
    ):
        return
    if facts.nvidia_driver:
        yield from _of_the_release(built, target)
    elif target.probe and "libcuda.so.1" in (target.probe.libraries or ()):
        return  # a Jetson, or WSL: there is a driver, which the probe could not ask
    elif facts.gpus:
        yield f"{target.name}: the bundle has CUDA, and the probed server has an NVIDIA GPU but no driver for it"
    elif any(_COMPUTES.match(package.name) or _IN_VERSION.search(package.version) for _, package in built):
        names = {package.name for _, package in built}
        parts = [package for package in closure.packages if package.name in names or package.name.startswith("nvidia-")]
        yield (
            f"{target.name}: {human_size(sum(package.file.size or 0 for package in parts))} of the bundle is for "
            "CUDA, and the probed server has no NVIDIA GPU. Use CPU builds, such as PyTorch's cpu variant"
        )


def _of_the_release(built: list[tuple[Numbers, Package]], target: Target) -> Iterator[str]:
    # The newest major release counts, and of its packages one that tells the minor release too.
    release, package = max(built, key=lambda pair: (pair[0][0], pair[0][1] != _ANY_MINOR, pair[0][1]))
    known = _releases(target)
    row = max((cuda for cuda in known if cuda.release <= release), key=lambda cuda: cuda.release, default=None)
    if row and (objection := row.objection(target.facts)):
        fitting = next((cuda for cuda in known if cuda.flavour and not cuda.objection(target.facts)), None)
        advice = "Upgrade the driver, or use CPU builds"
        if fitting:
            advice = f"Use builds for CUDA {fitting.release[0]}, such as PyTorch's {fitting.flavour} variant"
        shown = dotted(release[:1] if release[1] == _ANY_MINOR else release)
        yield f"{target.name}: {package.name} {package.version} is for CUDA {shown}, which {objection}. {advice}"


def cuda_of(name: str, version: str) -> Numbers | None:
    """Return the CUDA version that a package's name or version shows."""
    if _NUMBERED_AS_CUDA.fullmatch(name) and (numbers := numbers_in(version)) and numbers >= (10,):
        return (*numbers, _ANY_MINOR)[:2]
    match = _IN_VERSION.search(version) or _IN_NAME.search(name)
    return (int(match[1]), int(match[2] or _ANY_MINOR)) if match else None


def _releases(target: Target) -> list[_Cuda]:
    system = "windows" if target.system == "windows" else "linux"
    found = []
    for row in table(__file__, "gpu")["cuda"]:
        release, driver, oldest, unknown = (
            numbers_in(text) or () for text in (row["release"], row["driver"][system], *row["gpus"])
        )
        found.append(_Cuda(release, driver, oldest, unknown, row.get("flavour", "")))
    return found
