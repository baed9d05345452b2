"""Enough of the Hub's HTTP interface, on loopback, for the real client to push and to download."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote, urlsplit

TOKEN = "hf_for_the_stand_in"
OWNER = "tester"
_REPO = r"([^/]+/[^/]+)"


@dataclass
class Repository:
    private: bool = False
    files: dict = field(default_factory=dict)
    commits: int = 0

    @property
    def sha(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()


class Hub:
    def __init__(self):
        self.repositories, self.blobs, self.url = {}, {}, ""
        self.drops_commits, self.refusal = False, None
        self.token, self.orgs = {"role": "write"}, []
        self.routes = {
            ("GET", "/api/whoami-v2"): lambda body: {
                "name": OWNER,
                "orgs": self.orgs,
                "auth": {"accessToken": self.token},
            },
            ("POST", "/api/validate-yaml"): lambda body: {},
            ("POST", "/api/repos/create"): self.create,
            ("POST", f"/api/models/{_REPO}/preupload/main"): self.preupload,
            ("POST", rf"/{_REPO}\.git/info/lfs/objects/batch"): self.lfs_batch,
            ("PUT", r"/blobs/(\w+)"): lambda body, oid: self.blobs.update({oid: body}) or {},
            ("POST", f"/api/models/{_REPO}/commit/main"): self.commit,
            ("GET", rf"/api/models/{_REPO}/tree/\w+"): self.tree,
            ("GET", rf"/api/models/{_REPO}(?:/revision/\w+)?"): self.info,
            ("GET", rf"/{_REPO}/resolve/\w+/(.+)"): lambda body, name, path: self.repositories[name].files[path],
        }

    def create(self, body):
        request = json.loads(body)
        name = f"{request.get('organization') or OWNER}/{request['name']}"
        self.repositories.setdefault(
            name, Repository(request.get("visibility") == "private" or bool(request.get("private")))
        )
        return {"url": f"{self.url}/{name}"}

    def preupload(self, body, name):
        paths = [file["path"] for file in json.loads(body)["files"]]
        modes = ["lfs" if path.endswith(".safetensors") else "regular" for path in paths]
        return {
            "files": [
                {"path": path, "uploadMode": mode, "shouldIgnore": False}
                for path, mode in zip(paths, modes, strict=True)
            ]
        }

    def lfs_batch(self, body, name):
        objects = json.loads(body)["objects"]
        return {
            "objects": [each | {"actions": {"upload": {"href": f"{self.url}/blobs/{each['oid']}"}}} for each in objects]
        }

    def commit(self, body, name):
        if self.drops_commits:
            raise ConnectionAbortedError
        repository = self.repositories[name]
        for operation in map(json.loads, body.splitlines()[1:]):
            file = operation["value"]
            repository.files[file["path"]] = (
                self.blobs[file["oid"]] if "oid" in file else base64.b64decode(file["content"])
            )
        repository.commits += 1
        return {"commitUrl": f"{self.url}/{name}/commit/{repository.sha}", "commitOid": repository.sha}

    def tree(self, body, name):
        files = self.repositories[name].files
        return [
            {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for path, data in files.items()
        ]

    def info(self, body, name):
        repository = self.repositories[name]
        return {"id": name, "sha": repository.sha, "siblings": [{"rfilename": path} for path in repository.files]}

    def answer(self, method, path, body, authorization):
        if (method == "POST" or "whoami" in path) and authorization != f"Bearer {TOKEN}":
            return 401, {"error": "Invalid token"}
        if self.refusal and "/commit/" in path:
            return 403, {"error": self.refusal}
        for (verb, pattern), handle in self.routes.items():
            if verb == method and (match := re.fullmatch(pattern, path)):
                try:
                    return 200, handle(body, *match.groups())
                except KeyError:
                    break
        return 404, {"error": "Not found"}

    def handler(hub):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                path, body = (
                    unquote(urlsplit(self.path).path),
                    self.rfile.read(int(self.headers.get("Content-Length", 0))),
                )
                try:
                    status, content = hub.answer(
                        self.command.replace("HEAD", "GET"), path, body, self.headers["Authorization"]
                    )
                except ConnectionAbortedError:
                    return
                data = content if isinstance(content, bytes) else json.dumps(content).encode()
                headers = {"Content-Length": len(data), "ETag": f'"{hashlib.sha1(data).hexdigest()}"'}
                if repository := hub.repositories.get("/".join(path.split("/")[1:3])):
                    headers["X-Repo-Commit"] = repository.sha
                self.send_response(status)
                for name, value in (headers | ({"X-Error-Code": "EntryNotFound"} if status == 404 else {})).items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(data)

            do_GET = do_HEAD = do_POST = do_PUT = respond

            def log_message(self, *args):
                pass

        return Handler
