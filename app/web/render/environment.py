from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined

from tripod.app import PACKAGE_ROOT

TEMPLATES = Environment(
    loader=FileSystemLoader(PACKAGE_ROOT / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    # In an owner-only temporary folder. Compiling would otherwise delay the first page after every start.
    bytecode_cache=FileSystemBytecodeCache(),
)
