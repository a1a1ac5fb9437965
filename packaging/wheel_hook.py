"""Fills the wheel with an install of Tutti, which pip then unpacks at the root of the environment.

WHEEL_PROFILE=dev builds sooner, for tests.
"""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def replace_link(link: Path) -> None:
    """A wheel has no links, and a copy of a library would be loaded twice, with two states."""
    target, stand_in = link.resolve(), link.parent / "tutti" / link.name
    link.unlink()
    if link.suffix == ".so":
        link.write_text(f"INPUT({target.name})\n")
    else:
        shutil.copy(stand_in if link.parent.name == "lib" else target, link)


class InstallHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("cargo"):
            raise SystemExit("Building Tutti needs Rust: install it from rustup.rs, and put cargo on the PATH.")
        self.scratch = tempfile.TemporaryDirectory(prefix="tutti-wheel-")
        prefix, profile = Path(self.scratch.name), os.environ.get("WHEEL_PROFILE", "release")
        command = ["cargo", "xtask", "install", "--prefix", str(prefix), "--profile", profile]
        subprocess.run(command, cwd=self.root, check=True)
        for link in [path for path in prefix.rglob("*") if path.is_symlink()]:
            replace_link(link)
        files = [path for path in prefix.rglob("*") if path.is_file()]
        build_data["shared_data"] = {str(path): str(path.relative_to(prefix)) for path in files}
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
