"""The ways to start a flow other than the command line."""

import sys
import time
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from stopwatch import Timing, timed

_POLL_SECONDS = 0.1
_HAS_SUCCEEDED = """(run) => {
    const results = document.querySelector("section[aria-label=Results]");
    return results?.querySelector(`a[href$="${run}"]`) && results.textContent.includes("Succeeded");
}"""


class Doors:
    """Its server and browser start at their first use, and stop with `stack`."""

    NAMES = ("python", "http", "browser")

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder, self._stack = folder, stack

    @cached_property
    def _server(self) -> Any:
        from serving import server_process

        if not (project := self._folder / "headrace.yaml").exists():
            project.write_text("format: 1\n")
        return self._stack.enter_context(server_process(self._folder))

    @cached_property
    def _chromium(self) -> Any:
        from browser.pages import build_pages, launched_chromium

        build_pages()
        return self._stack.enter_context(launched_chromium())

    def python(self) -> Timing:
        program = "import headrace; headrace.run('flow.yaml')"
        return timed([sys.executable, "-c", program], self._folder)

    def http(self) -> Timing:
        """From the request to the reply that says the run has ended."""
        client, runs = self._server.admin, "/api/projects/main/runs"
        started = time.perf_counter()
        run = client.post(runs, json={"path": "flow.yaml"}).raise_for_status().json()
        while run["status"] in ("queued", "running"):
            time.sleep(_POLL_SECONDS)
            run = client.get(f"{runs}/{run['id']}").raise_for_status().json()
        if run["status"] != "succeeded":
            sys.exit(run["error"])
        return Timing(time.perf_counter() - started)

    def browser(self) -> Timing:
        """From a click on Run in the designer until the page shows that the run has succeeded."""
        from browser.pages import Designer, sign_in, watched_page

        with watched_page(self._chromium, self._server.url) as page:
            sign_in(page, self._server)
            designer = Designer(page, "main")
            designer.open("flow.yaml")
            page.wait_for_load_state("networkidle")
            with page.expect_response(lambda reply: reply.status == 201) as reply:
                designer.press("Run")
                started = time.perf_counter()
            page.wait_for_function(_HAS_SUCCEEDED, arg=reply.value.json()["id"], polling=50)
            return Timing(time.perf_counter() - started)
