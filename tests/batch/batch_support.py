import json
import os
import time
from pathlib import Path

KINDS = ["asm", "bin", "json", "nir"]


def write(path, contents):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(contents, dict):
        contents = json.dumps(contents)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def read_json(path):
    return json.loads(Path(path).read_text())


def tree(folder):
    """The contents of every file below the folder, but for the ledgers."""
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in sorted(Path(folder).rglob("*"))
        if path.is_file() and path.name != ".airlift-files"
    }


def files_of(*stems):
    return sorted(f"{stem}.{kind}" for stem in stems for kind in KINDS)


def children(process):
    return [
        int(pid)
        for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    ]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.001)
    return result


def age(*paths):
    """Makes files and all below folders an hour older, so that a change now is newer."""
    for top in map(Path, paths):
        for path in [top, *top.rglob("*")]:
            moment = path.stat().st_mtime_ns - 3600 * 10**9
            os.utime(path, ns=(moment, moment))
