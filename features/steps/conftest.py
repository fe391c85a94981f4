from importlib import import_module
from pathlib import Path

# pytest-bdd finds a step only in a conftest's own namespace.
for _file in sorted(Path(__file__).parent.glob("*.py")):
    if _file.stem not in ("conftest", "test_features"):
        _names = vars(import_module(f"features.steps.{_file.stem}"))
        globals().update({name: value for name, value in _names.items() if not name.startswith("_")})
