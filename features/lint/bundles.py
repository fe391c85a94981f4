"""Bundles each page's modules into static/bundles with esbuild. With --check, fails if one is out of date.

The bundles are committed, so that a checkout and a package both work without Node.
"""

import subprocess
import sys

from features.lint.javascript import BUNDLES, ROOT, TOOLS, install_tools

PAGES = ("chooser", "conversation", "page", "retracing", "terminal")
OPTIONS = ("--bundle", "--format=esm", "--minify", "--external:../vendor/*")


def main():
    install_tools()
    for page in PAGES:
        banner = f"--banner:js=// Made from static/js/{page}.js by `make bundles`."
        command = [TOOLS / ".bin" / "esbuild", f"{page}.js", banner, *OPTIONS]
        bundle, file = subprocess.check_output(command, cwd=ROOT / "static" / "js"), BUNDLES / f"{page}.js"
        if "--check" not in sys.argv:
            file.write_bytes(bundle)
        elif file.read_bytes() != bundle:
            sys.exit(f"{file.relative_to(ROOT)} is out of date: run `make bundles`")


if __name__ == "__main__":
    main()
