"""One Apprise URL. It holds a secret, so nothing made from it leaves this module unmasked."""

import hashlib
import logging
import re
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from typing import Any

from whydrift.explainers.errors import WhydriftError

SEND_SECONDS = 15.0


class DeliveryError(WhydriftError):
    """A receiver did not take a message."""


class Receiver:
    """``name`` is the URL's scheme and a short hash, such as ``slack-3fa9c1d2``."""

    def __init__(self, url: str) -> None:
        self._url = url
        scheme = re.match(r"[a-z0-9]{1,20}(?=://)", url.lower())
        # The name is stored, and a fast hash would let a weak password be guessed from it.
        digest = hashlib.scrypt(url.encode(errors="replace"), salt=b"whydrift", n=2**14, r=8, p=1)
        self.name = f"{scheme[0] if scheme else 'invalid'}-{digest[:4].hex()}"

    def prepare(self) -> None:
        """Load Apprise, which can take seconds that are not the receiver's fault."""
        with suppress(Exception):  # `send` will say what is wrong
            self._service  # noqa: B018

    def send(self, title: str, body: str, *, urgent: bool = True) -> None:
        """Send plain text, or raise `DeliveryError` within `SEND_SECONDS`."""
        service = self._service
        answer: Future[str | None] = Future()

        def notify() -> None:
            try:
                kind = "failure" if urgent else "info"
                result = service.notify(body, title, notify_type=kind, body_format="text")
                answer.set_result(None if result else _why(result))
            except Exception as error:
                answer.set_result(f"sending raised {type(error).__name__}")

        # A daemon thread, because a receiver that drips its reply must not hold up our exit.
        threading.Thread(target=notify, daemon=True).start()
        try:
            problem = answer.result(SEND_SECONDS)
        except TimeoutError:
            problem = f"no answer within {SEND_SECONDS:g} s"
        if problem:
            raise DeliveryError(problem)

    @cached_property
    def _service(self) -> Any:
        import apprise

        # Its log lines quote URLs and replies, and Prefect would ship them to its server.
        log = logging.getLogger("apprise")
        log.propagate = False
        # They are also its only account of a failure, so they go on when logging is disabled.
        log.isEnabledFor = lambda level: level >= logging.WARNING  # type: ignore[method-assign]
        asset = apprise.AppriseAsset(
            app_id="whydrift",
            app_desc="whydrift",
            image_url_mask="",  # or chat clients would fetch an icon from GitHub for every alert
            service_timeout=0,  # its own limit leaves a thread that Python waits for at exit
        )
        service = apprise.Apprise.instantiate(self._url, asset=asset)
        if service is None:
            raise DeliveryError("not a URL that Apprise knows; mend WHYDRIFT_ALERT_URLS")
        return apprise.Apprise(service, asset=asset)


def _why(result: Any) -> str:
    """The little of Apprise's account of a failure that cannot hold a secret."""
    account = " ".join(entry.message for entry in result.logs())
    if status := re.search(r"error=([1-5][0-9]{2})\b", account):
        return f"refused with HTTP {status[1]}"
    if "connection error" in account.lower():
        return "could not be reached"
    return "could not be reached, or refused"
