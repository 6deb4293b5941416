"""A stand-in for GitHub (on a Unix socket) and GitLab (on loopback): just enough for the real gh and glab.

usage: stand_in.py DIR. The project o/r is the bare repository DIR/remote.git. CI is green on a commit that has a file
`fixed`, and absent if DIR/no-ci exists; with DIR/denied every token is refused. The requests that are open are kept in
DIR/requests.json. Once it listens, its port is in DIR/port. It does not validate GraphQL.
"""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import ThreadingUnixStreamServer

DIR = Path(sys.argv[1])
REQUESTS = DIR / "requests.json"
HUB = "http://github.localhost/o/r"
WHEN = "2030-01-01T00:00:00Z"
LOG = f"{WHEN} \x1b[31mtest parse ... FAILED\x1b[0m\n".encode()
LAST_PAGE = {"hasNextPage": False}


def git(*words):
    return subprocess.run(["git", "-C", DIR / "remote.git", *words], text=True, capture_output=True).stdout.strip()


def ci(branch):
    """The branch's commit, and whether CI passes on it: None if there is no CI."""
    return git("rev-parse", branch), None if (DIR / "no-ci").exists() else bool(git("ls-tree", branch, "fixed"))


def pull_request(request):
    commit, passes = ci(request["branch"])
    check = {
        "__typename": "CheckRun",
        "name": "test",
        "status": "COMPLETED",
        "conclusion": "SUCCESS" if passes else "FAILURE",
        "detailsUrl": f"{HUB}/actions/runs/5/job/6",
        "checkSuite": {"workflowRun": {"workflow": {"name": "CI"}}},
    }
    contexts = {"nodes": [] if passes is None else [check], "pageInfo": LAST_PAGE}
    return {
        "id": "PR_1",
        "number": 1,
        "url": f"{HUB}/pull/1",
        "state": "OPEN",
        "body": request["body"],
        "headRefName": request["branch"],
        "headRefOid": commit,
        "baseRefName": request["base"],
        "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": contexts}}}]},
    }


def graphql(query, variables, requests):
    if "mutation PullRequestCreate" in query:
        given = variables["input"]
        owner, _, branch = given["headRefName"].rpartition(":")
        names = {"title": "title", "body": "body", "draft": "draft", "base": "baseRefName"}
        requests.append({"branch": branch, "owner": owner} | {ours: given[theirs] for ours, theirs in names.items()})
        return {"createPullRequest": {"pullRequest": pull_request(requests[-1])}}
    if "__type(" in query:
        return {name: {"fields": []} for name in re.findall(r"(\w+): ?__type", query)}
    found = [
        pull_request(request)
        | {"isCrossRepository": bool(request["owner"]), "headRepositoryOwner": {"login": request["owner"] or "o"}}
        for request in requests
    ]
    repository = {
        "id": "R_1",
        "name": "r",
        "owner": {"login": "o"},
        "viewerPermission": "WRITE",
        "defaultBranchRef": {"name": "main"},
        "pullRequest": found[0] if found else None,
        "pullRequests": {"nodes": found, "totalCount": len(found), "pageInfo": LAST_PAGE},
    }
    return {"repository": repository}


def github(path, sent, requests):
    if path == "/graphql":
        return {"data": graphql(sent["query"], sent.get("variables", {}), requests)}
    if path == "/repos/o/r/pulls/1":
        requests[0]["body"] = sent["body"]
        return {"number": 1}
    return LOG if path == "/repos/o/r/actions/jobs/6/logs" else None


def gitlab(method, path, sent, requests, site):
    if (method, path) == ("POST", "/merge_requests"):
        title = sent["title"].removeprefix("Draft: ")
        branches = {"branch": sent["source_branch"], "base": sent["target_branch"]}
        requests.append({"title": title, "draft": title != sent["title"], "body": sent["description"]} | branches)
    elif method == "PUT":
        requests[0]["body"] = sent["description"]
    if path == "":
        names = {"path": "r", "path_with_namespace": "o/r", "namespace": {"path": "o", "full_path": "o"}}
        access = {"merge_requests_enabled": True, "merge_requests_access_level": "enabled"}
        return {"id": 1, "default_branch": "main", "web_url": site, "http_url_to_repo": f"{site}.git"} | names | access
    if not requests:
        return [] if path == "/merge_requests" else None
    commit, passes = ci(requests[0]["branch"])
    user, status = {"id": 1, "username": "test"}, "success" if passes else "failed"
    pipeline = {"id": 5, "project_id": 1, "status": status, "sha": commit, "user": user, "created_at": WHEN}
    job = {"id": 6, "name": "test", "stage": "test", "status": status, "allow_failure": False}
    merge_request = {
        "id": 1,
        "iid": 1,
        "project_id": 1,
        "source_project_id": 1,
        "target_project_id": 1,
        "state": "opened",
        "title": requests[0]["title"],
        "description": requests[0]["body"],
        "target_branch": requests[0]["base"],
        "web_url": f"{site}/-/merge_requests/1",
        "sha": commit,
        "head_pipeline": None if passes is None else pipeline,
        "author": user,
        "created_at": WHEN,
    }
    return {
        "/merge_requests": merge_request if method == "POST" else [merge_request],
        "/merge_requests/1": merge_request,
        "/merge_requests/1/approval_state": {"rules": []},
        "/pipelines/5": pipeline,
        "/pipelines/5/jobs": [job],
        "/jobs/6": job,
        "/jobs/6/trace": LOG,
    }.get(path)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, sent):
        if (DIR / "denied").exists():
            return 401, {"message": "Bad credentials"}
        path, requests = self.path.partition("?")[0], json.loads(REQUESTS.read_text())
        if project := re.match(r"/api/v4/projects/[^/]+", path):
            reply = gitlab(self.command, path[project.end() :], sent, requests, f"http://{self.headers['Host']}/o/r")
        else:
            reply = github(path, sent, requests)
        REQUESTS.write_text(json.dumps(requests))
        return (404, {"message": "Not Found"}) if reply is None else (200, reply)

    def do_GET(self):
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        with TURN:
            status, reply = self.answer(sent)
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if data is reply else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_GET


TURN = threading.Lock()
REQUESTS.write_text("[]")
hub = ThreadingUnixStreamServer(str(DIR / "socket"), Handler)
lab = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=hub.serve_forever, daemon=True).start()
(DIR / "port").write_text(f"{lab.server_port}\n")
lab.serve_forever()
