import runpy
import threading
from pathlib import Path

import pytest
from playground import settled

SCREENS = {
    "desktop": {},
    "phone": {"viewport": {"width": 390, "height": 740}, "has_touch": True, "is_mobile": True},
}


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    web = runpy.run_path(Path(__file__).parents[3] / "web/build.py")
    web["build"](site := tmp_path_factory.mktemp("site"))
    with web["server"](site, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def screen():
    return "desktop"


def accept(dialog):
    if dialog.type == "prompt":
        dialog.accept("Homework")
    else:
        dialog.accept()


@pytest.fixture
def page(browser, address, screen):
    with browser.new_context(**SCREENS[screen]) as context:
        context.set_default_timeout(45_000)
        page, context.asked, faults = context.new_page(), [], []
        context.on("request", lambda request: context.asked.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", accept)
        # A test may go offline at once, so the page must have all of the engine.
        with page.expect_request_finished(lambda request: "engine-extras" in request.url):
            page.goto(address)
        yield settled(page)
        assert faults == []
        assert [url for url in context.asked if not url.startswith((address, "blob:"))] == []
