"""Letting another device in with a one-time code."""

import re

import httpx
import pytest
import segno

from features.support.remote import Remote
from tripod.app.cli.listening import HostName, ListenOptions
from tripod.app.web.pairing_codes import MINUTES, PairingCodes


def test_a_code_works_once_however_it_is_typed():
    codes = PairingCodes(())
    assert not codes.redeem("")
    code = codes.issue()
    assert codes.redeem(f" {code.lower().replace('-', ' ')}")
    assert not codes.redeem(code)
    assert not codes.redeem("")


def test_a_code_ends_with_time_with_the_next_one_and_with_guesses():
    now = [0]
    codes = PairingCodes((), lambda: now[0])
    first, second = codes.issue(), codes.issue()
    assert not codes.redeem(first)
    now[0] = MINUTES * 60 + 1
    assert not codes.redeem(second)
    third = codes.issue()
    assert not any(codes.redeem("é") for _ in range(10))
    assert not codes.redeem(third)


@pytest.mark.parametrize(
    ("host", "names", "origins"),
    [
        ("", "desk.test localhost:8000 [::1]:8000", ()),
        ("", "desk.test:8000", ("http://desk.test:8000",)),
        ("0.0.0.0", "desk.test https://tripod.test", ("https://tripod.test", "http://desk.test:7433")),
    ],
)
def test_only_an_address_that_another_device_can_open_is_offered(host, names, origins):
    reach = ListenOptions(None, host, tuple(map(HostName.parse, names.split())))
    assert reach.origins_for_devices(7433) == origins


def test_the_qr_code_lets_one_device_in_and_never_holds_the_token(world):
    server = world.start(world.project, "--allow-host", "https://tripod.test")
    dialog = Remote(world, address="/").post("/devices").text
    code = re.search(r'id="pairing-code">(.*?)<', dialog)[1]
    picture = segno.make_qr(f"https://tripod.test/pair?code={code}", error="m").svg_inline()
    assert re.findall(r' d="(.*?)"', picture)[0] in dialog
    assert server.token not in dialog

    with httpx.Client(base_url=server.origin, headers={"Host": "tripod.test"}, trust_env=False) as phone:
        preview = phone.get("/pair", params={"code": code})
        assert code in preview.text
        assert "set-cookie" not in preview.headers
        assert (
            phone.post("/pair", data={"code": code}, headers={"Origin": "https://a.test"}).status_code == 403
        )
        assert phone.post("/pair", data={"code": "A" * 2000}).status_code == 413
        paired, again = (phone.post("/pair", data={"code": code}) for _ in range(2))
        assert (again.status_code, "set-cookie" in again.headers) == (401, False)
        assert "Secure" in paired.headers["set-cookie"]
        secrets = {
            "Cookie": paired.headers["set-cookie"].partition(";")[0],
            "Tripod-Key": paired.headers["location"].partition("#key=")[2],
        }
        assert phone.post("/devices", headers=secrets).status_code == 200
