import pytest

from features.support.push_service import push_service
from features.support.tab import Tab
from features.support.waiting import PATIENCE_SECONDS


@pytest.fixture
def service(world):
    service = world.cleanup.enter_context(push_service())
    world.environment["TRIPOD_PUSH_SERVICES"] = service.origin
    return service


@pytest.fixture
def phone(browser, world):
    with browser.new_context(
        viewport={"width": 390, "height": 740}, is_mobile=True, has_touch=True
    ) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        tab = Tab(context)
        yield tab
        assert not tab.faults
