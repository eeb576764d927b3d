"""The shape of each table that is read from a project's files. Other keys are not looked at."""

from typing import Any

from msgspec import Struct, field


class Table(Struct, rename="kebab", kw_only=True):
    pass


class UvSource(Table):
    """Where one dependency comes from, in uv's or Poetry's words."""

    git: str = ""
    rev: str = ""
    tag: str = ""
    branch: str = ""
    url: str = ""
    path: str = ""
    file: str = ""
    subdirectory: str = ""
    index: str = ""
    marker: str = ""
    extra: str = ""
    group: str = ""
    workspace: bool | str = False
    package: bool = True


class PoetryVariant(UvSource):
    version: str = ""
    markers: str = ""
    python: str = ""
    platform: str = ""
    source: str = ""
    extras: list[str] = []


PoetryDependencies = dict[str, str | PoetryVariant | list[str | PoetryVariant]]


class PoetryIndex(Table):
    name: str
    url: str = ""
    priority: str = ""


class PoetryGroup(Table):
    dependencies: PoetryDependencies = {}
    include_groups: list[str] = []


class Poetry(Table):
    name: str = ""
    package_mode: bool = True
    source: list[PoetryIndex] = []
    dependencies: PoetryDependencies = {}
    dev_dependencies: PoetryDependencies = {}
    extras: dict[str, list[str]] = {}
    group: dict[str, PoetryGroup] = {}

    def __post_init__(self) -> None:
        if not isinstance(self.dependencies.get("python", ""), str):
            raise ValueError("python must be a string")


class PoetryLogin(Table):
    username: str = ""
    password: str = ""


class PoetryInstaller(Table):
    no_binary: bool | str | list[str] = False
    only_binary: bool | str | list[str] = False


class PoetrySolver(Table):
    min_release_age: int = 0


class PoetryConfig(Table):
    """poetry.toml, config.toml or auth.toml."""

    http_basic: dict[str, PoetryLogin] = {}
    installer: PoetryInstaller = field(default_factory=PoetryInstaller)
    solver: PoetrySolver = field(default_factory=PoetrySolver)


class UvIndex(Table):
    url: str
    name: str = ""
    ignore_error_codes: list[int] = []


class WorkspaceTable(Table):
    members: list[str] = []
    exclude: list[str] = []


class Uv(Table):
    """[tool.uv], or uv.toml."""

    package: bool = True
    index: list[UvIndex] = []
    index_url: str = ""
    extra_index_url: list[str] = []
    find_links: list[str] = []
    allow_insecure_host: list[str] = []
    no_build_package: list[str] = []
    no_binary_package: list[str] = []
    no_sources_package: list[str] = []
    dev_dependencies: list[str] = []
    constraint_dependencies: list[str] = []
    override_dependencies: list[str | dict[str, Any]] = []
    exclude_dependencies: list[str | dict[str, Any]] = []
    sources: dict[str, UvSource | list[UvSource]] = {}
    workspace: WorkspaceTable | None = None


class PdmSource(Struct):
    name: str = ""
    url: str = ""
    username: str = ""
    password: str = ""
    include_packages: list[str] = []
    exclude_packages: list[str] = []


class PdmResolution(Table):
    excludes: list[str] = []
    overrides: dict[str, str] = {}
    no_binary: str | list[str] = ""
    only_binary: str | list[str] = ""


class Pdm(Table):
    distribution: bool = True
    dev_dependencies: dict[str, list[str]] = {}
    source: list[PdmSource] = []
    resolution: PdmResolution | None = None
    workspace: WorkspaceTable | None = None


class PipenvSource(Struct):
    url: str
    name: str | None = None


class PipenvRequires(Struct):
    python_version: str = ""
    python_full_version: str = ""


class PipenvOptions(Struct):
    allow_prereleases: bool = False
    install_search_all_sources: bool = False


class PipenvPackage(Struct):
    version: str = ""
    extras: list[str] = []
    hashes: list[str] = []
    markers: str | None = None
    index: str | None = None
    git: str | None = None
    ref: str | None = None
    path: str | None = None
    file: str | None = None
    subdirectory: str | None = None


class Pipfile(Struct):
    source: list[PipenvSource] = []
    requires: PipenvRequires = field(default_factory=PipenvRequires)
    pipenv: PipenvOptions = field(default_factory=PipenvOptions)


class FromFiles(Table):
    file: str | list[str]


class SetuptoolsDynamic(Table):
    dependencies: FromFiles | None = None
    optional_dependencies: dict[str, FromFiles] = {}


class Setuptools(Table):
    dynamic: SetuptoolsDynamic | None = None


class Tools(Table):
    poetry: Poetry | None = None
    uv: Uv | None = None
    pdm: Pdm | None = None
    setuptools: Setuptools | None = None


class ProjectTable(Table):
    name: str = ""
    version: Any = None
    requires_python: str = ""
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


class Include(Table):
    include_group: str


class BuildSystem(Table):
    requires: list[str] = []


class Pyproject(Table):
    build_system: BuildSystem | None = None
    project: ProjectTable = field(default_factory=ProjectTable)
    dependency_groups: dict[str, list[str | Include]] = {}
    tool: Tools = field(default_factory=Tools)


class Script(ProjectTable):
    tool: Tools | None = None
