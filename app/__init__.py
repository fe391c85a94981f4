from pathlib import Path

# Holds templates/, static/ and nix/, in a checkout and in an installed wheel alike.
PACKAGE_ROOT = Path(__file__).resolve().parent.parent
