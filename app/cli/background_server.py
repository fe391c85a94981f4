"""The process that `tripod ask` starts."""

import sys

from tripod.app.cli.main import run
from tripod.app.cli.starting import serve_in_background

if __name__ == "__main__":
    sys.exit(run(serve_in_background, sys.argv[1:]))
