"""Where the tools find the project, its program, Mesa and its corpus."""

import configparser
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WRAP = configparser.ConfigParser()
WRAP.read(ROOT / "subprojects" / "mesa.wrap")
MESA = ROOT / "subprojects" / WRAP["wrap-file"]["directory"]
AIRLIFT = Path(os.environ.get("AIRLIFT") or ROOT / "build" / "airlift").resolve()
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CORPUS = Path(os.environ.get("AIRLIFT_DATA") or USER_CACHE / "airlift") / "corpus"
