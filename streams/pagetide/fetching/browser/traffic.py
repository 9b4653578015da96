"""The requests of a tab that its content may depend on, and how each has gone."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Error, Frame, Page, Request, Response, WebSocket

from pagetide.fetching.browser.doubts import Trouble
from pagetide.fetching.hosts import domain_of

_CONTENT = ("document", "script", "stylesheet", "xhr", "fetch")
# These are waited for a little, for the picture's sake.
_LOOKS = ("image", "font")
# By the page itself, and by `skip_requests`.
_CALLED_OFF = ("net::ERR_ABORTED", "net::ERR_BLOCKED_BY_CLIENT")
_NO_GATEWAY = "net::ERR_PROXY_CONNECTION_FAILED"
_MOST_REQUESTS = 5000


def is_own_frame(frame: Frame) -> bool:
    """Whether it and those around it are of the page's site. One with no address yet is."""
    top = frame.page.main_frame
    if frame.parent_frame is None:
        return True
    is_own = frame.url in ("", "about:blank", "about:srcdoc") or _is_same_site(frame.url, top.url)
    return is_own and is_own_frame(frame.parent_frame)


class Traffic:
    """`events` counts the beginnings and ends of requests for content. `status` is that of the
    page's own document. `on_fault` is told why the page can't be drawn at all."""

    def __init__(
        self, page: Page, refusals: Mapping[str, str], on_fault: Callable[[str], None]
    ) -> None:
        self._page, self._refusals, self._on_fault = page, refusals, on_fault
        self.events = self.status = 0
        self._forget()
        page.on("request", self._begin)
        page.on("response", self._answer)
        page.on("requestfinished", self._end)
        page.on("requestfailed", self._fail)
        page.on("websocket", self._follow_socket)

    @property
    def is_idle(self) -> bool:
        return not self._open and not self._looks

    @property
    def troubles(self) -> list[Trouble]:
        return [*self._failed.values(), *self._open.values()]

    def _forget(self) -> None:
        self._open: dict[Request | WebSocket, Trouble] = {}
        self._looks: set[Request] = set()
        # By what was asked for, so that a retry that works takes its failure back.
        self._failed: dict[object, Trouble] = {}
        self.finished: set[str] = set()
        self._requests = 0

    def _begin(self, request: Request) -> None:
        self._requests += 1
        if self._requests == _MOST_REQUESTS:
            self._on_fault(f"it makes over {_MOST_REQUESTS:,} requests")
        with suppress(Error):  # it has no frame yet
            if not request.url.startswith("http") or not is_own_frame(request.frame):
                return
            if request.resource_type in _LOOKS:
                self._looks.add(request)
            elif request.resource_type in _CONTENT:
                trouble = self._trouble(request.url, request.method, self._is_top(request))
                if trouble.is_own or request.resource_type != "document":
                    self._open[request], self.events = trouble, self.events + 1

    def _answer(self, response: Response) -> None:
        request, status = response.request, response.status
        if (trouble := self._open.get(request)) is None:
            return
        if self._is_top(request):
            # What the last document asked for is of no more interest.
            self._forget()
            self.status, self.events = status, self.events + 1
        elif status >= 400:
            is_grave = status >= 500 or status in (408, 429)
            self._close(request, trouble._replace(is_grave=is_grave, cause=f"status {status}"))
        else:
            self._open[request] = trouble._replace(is_grave=False)

    def _end(self, request: Request) -> None:
        self._looks.discard(request)
        if trouble := self._open.get(request):
            self._close(request, None)
            self._failed.pop(_identity(request), None)
            self.finished.add(trouble.address)

    def _fail(self, request: Request) -> None:
        self._looks.discard(request)
        error = request.failure or ""
        if error == _NO_GATEWAY:
            self._on_fault("the browser can't connect back to this fetcher (docs/browser.md)")
        if (trouble := self._open.get(request)) is None:
            return
        if error.startswith(_CALLED_OFF):
            self._close(request, None)
            return
        cause = self._cause(request.url, error)
        if self._is_top(request):
            self._on_fault(f"it leads to {trouble.address:.120}, and {cause}")
        self._close(request, trouble._replace(is_grave=True, cause=cause))

    def _follow_socket(self, socket: WebSocket) -> None:
        """It has worked once it has brought something. Many never do, so none is grave."""
        trouble = self._trouble(socket.url.replace("ws", "http", 1), "SOCKET")
        self._open[socket] = trouble = trouble._replace(is_grave=False)

        def brought(_: object) -> None:
            self._close(socket, None)
            self._failed.pop(socket.url, None)
            self.finished.add(trouble.address)

        def ended(_: object) -> None:
            if socket in self._open:
                self._close(socket, trouble._replace(cause=self._cause(socket.url, "it closed")))

        socket.once("framereceived", brought)
        socket.once("socketerror", ended)
        socket.once("close", ended)

    def _close(self, request: Request | WebSocket, failure: Trouble | None) -> None:
        self._open.pop(request, None)
        self.events += 1
        if failure:
            self._failed[_identity(request)] = failure

    def _is_top(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self._page.main_frame

    def _trouble(self, url: str, method: str, is_top: bool = False) -> Trouble:
        address = url.partition("?")[0].partition("#")[0].partition("://")[2]
        return Trouble(address, method, is_top or _is_same_site(url, self._page.url), True)

    def _cause(self, url: str, error: str) -> str:
        return self._refusals.get(urlsplit(url).hostname or "") or error.removeprefix("net::")


def _identity(request: Request | WebSocket) -> object:
    if isinstance(request, WebSocket):
        return request.url
    return request.url, hash(request.post_data_buffer)


def _is_same_site(url: str, other: str) -> bool:
    are_web = url.startswith("http") and other.startswith("http")
    return are_web and domain_of(url) == domain_of(other)
