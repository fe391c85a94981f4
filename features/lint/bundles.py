"""Bundles each page's modules into static/bundles with esbuild. With --check, fails if one is out of date.

The bundles are committed, so that a checkout and a package both work without Node.
"""

import subprocess
import sys

from features.lint.javascript import BUNDLES, ROOT, TOOLS, install_tools

PAGES = ("chooser", "conversation", "login", "page", "retracing", "setup", "terminal")
# Loaded on first use. They import what holds state from the page's own bundle, so that there is one of it.
TABS = {"changes": "changes/pane.js", "explorer": "explorer/tab.js"}
OPTIONS = ("--bundle", "--format=esm", "--minify", "--external:../vendor/*")


def main():
    install_tools()
    for page, source in ({page: f"{page}.js" for page in PAGES} | TABS).items():
        banner = f"--banner:js=// Made from static/js/{source} by `make bundles`."
        shared = ["--external:./conversation.js"] if page in TABS else []
        command = [TOOLS / ".bin" / "esbuild", source, banner, *OPTIONS, *shared]
        bundle, file = subprocess.check_output(command, cwd=ROOT / "static" / "js"), BUNDLES / f"{page}.js"
        if "--check" not in sys.argv:
            file.write_bytes(bundle)
        elif file.read_bytes() != bundle:
            sys.exit(f"{file.relative_to(ROOT)} is out of date: run `make bundles`")


if __name__ == "__main__":
    main()
