"""The installed wheel."""

from pytest_bdd import given, then

from features.support.world import REAL_INSTALLS

ENVIRONMENT = REAL_INSTALLS / "wheel"


@given("Tripod is installed from its wheel, in an environment of its own")
def from_wheel(world):
    world.program = ENVIRONMENT / "bin" / "tripod"
    assert world.program.exists(), "The wheel is not installed: run `make test`"


@then("the wheel has one package, with the pins inside")
def one_package():
    (record,) = ENVIRONMENT.glob("lib/*/site-packages/tripod-*.dist-info/RECORD")
    files = [line.partition(",")[0] for line in record.read_text().splitlines()]
    assert {file.partition("/")[0] for file in files} == {"..", "tripod", record.parent.name}
    assert {"tripod/nix/adapters/package-lock.json", "tripod/static/vendor/htmx.LICENSE"} <= set(files)
    assert {"tripod/nix/codex-adapter/package-lock.json", "tripod/legs/codex_relay.py"} <= set(files)
