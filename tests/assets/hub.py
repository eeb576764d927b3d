"""The part of the Hugging Face hub's HTTP interface that huggingface_hub uses to list and download."""

import hashlib
import json
import re
from urllib.parse import unquote

from tests.assets.support import Site, sha256


class Hub(Site):
    def __init__(self):
        super().__init__()
        self.commits, self.refs, self.gated = {}, {}, set()
        self.has_tree, self.summary_size = True, None

    def push(self, name, files, *, ref="main", licence="apache-2.0"):
        """Returns the commit. A data set's name begins with datasets/."""
        commit = hashlib.sha1(repr(sorted((path, sha256(files[path])) for path in files)).encode()).hexdigest()
        self.commits[name, commit], self.refs[name, ref] = (files, licence), commit
        return commit

    @property
    def api_calls(self):
        return [path for path, _ in self.log if re.match("/api/(models|datasets)/", path)]

    def serve(self, request):
        path = request.path.partition("?")[0]
        asked = re.fullmatch(r"/api/(?:models/)?(.+?)/(?:revision|tree)/([^/]+)()", path)
        if not (asked := asked or re.fullmatch(r"/(.+?)/resolve/([^/]+)/(.+)", path)):
            return super().serve(request)
        name, revision, file = map(unquote, asked.groups())
        commit = self.refs.get((name, revision), revision)
        if not any(known == name for known, _ in self.commits):
            return request.answer(404, headers={"X-Error-Code": "RepoNotFound"})
        if (name, commit) not in self.commits:
            return request.answer(404, headers={"X-Error-Code": "RevisionNotFound"})
        files, licence = self.commits[name, commit]
        if not file and "/tree/" in path:
            tree = [{**_sibling(one, files[one]), "type": "file", "path": one, "oid": "0" * 40} for one in files]
            return request.answer(200, json.dumps(tree).encode()) if self.has_tree else request.answer(404)
        if not file:
            siblings = [_sibling(path, content) for path, content in files.items()][: self.summary_size]
            card = {"license": licence} if licence else {}
            return request.answer(
                200, json.dumps({"id": name, "sha": commit, "siblings": siblings, "cardData": card}).encode()
            )
        if name in self.gated and request.headers.get("Authorization") != "Bearer hf_dummy":
            return request.answer(401, headers={"X-Error-Code": "GatedRepo"})
        if file not in files:
            return request.answer(404, headers={"X-Error-Code": "EntryNotFound"})
        return request.answer(200, files[file], {"ETag": f'"{sha256(files[file])}"', "X-Repo-Commit": commit})


def _sibling(path, content):
    digest = sha256(content)
    large = (
        {"lfs": {"size": len(content), "sha256": digest, "oid": digest, "pointerSize": 1}} if len(content) > 999 else {}
    )
    return {"rfilename": path, "size": len(content), **large}
