from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tripod.app import PACKAGE_ROOT

TEMPLATES = Environment(
    loader=FileSystemLoader(PACKAGE_ROOT / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
