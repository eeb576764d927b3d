"""A repository under another rule for which indexes make up a listing."""

from collections.abc import Callable
from concurrent.futures import Future

from wheelhouse.model.records import DistFile, Listing
from wheelhouse.resolve.catalog import PackageProvider
from wheelhouse.wheels.metadata import Metadata


class Relisted:
    def __init__(self, repository: PackageProvider, listing: Callable[[str], Future[Listing]]) -> None:
        self._repository, self._listing = repository, listing

    def listing(self, name: str) -> Future[Listing]:
        return self._listing(name)

    def listing_of(self, name: str, urls: tuple[str, ...]) -> Future[Listing]:
        return self._repository.listing_of(name, urls)

    def metadata(self, file: DistFile) -> Future[Metadata]:
        return self._repository.metadata(file)
