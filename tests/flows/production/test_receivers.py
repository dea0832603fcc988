"""What Apprise makes of an alert for each kind of receiver. Nothing leaves this process."""

import io
import json
import logging
import smtplib
from email import message_from_string, policy
from unittest.mock import MagicMock

import pytest
import requests

from tests.support.record import add, failed, subject
from whydrift.monitoring.alerts import deliver

SLACK = "slack://TEAM/CHANNEL/token"
TEAMS = "workflows://teams.invalid:443/abc123/signature"
PAGERDUTY = "pagerduty://integration@key"
MARKUP = "<!channel> [click](http://x.invalid)"


@pytest.fixture
def web(monkeypatch):
    """Stands in for every web service: ``.posted`` holds the bodies, ``.status`` is its answer."""
    web = MagicMock(posted=[], status=200)

    def send(adapter, request, **options):
        web.posted.append(json.loads(request.body))
        response = requests.Response()
        response.status_code, response.raw = web.status, io.BytesIO(b"ok")
        return response

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send)
    return web


def raised(workspace, model="loans", feature="income"):
    run_url = f"https://mlflow.invalid/#/experiments/12/runs/{'a' * 32}"
    return add(workspace.record, failed(feature), subject(model=model), run_url=run_url).alert


@pytest.mark.parametrize("url", [SLACK, TEAMS])
def test_names_make_no_mention_or_link_in_a_chat(workspace, web, url):
    alert = raised(workspace, MARKUP, MARKUP)
    assert [attempt.outcome for attempt in deliver(workspace.record, [url])] == ["delivered"]
    (posted,) = web.posted
    text = json.dumps(posted, ensure_ascii=False)
    assert alert.id in text
    assert "<!channel>" not in text
    assert "github.com" not in text
    assert posted.get("mrkdwn") is False or "[click](" not in text


def test_the_longest_alert_fits_pagerduty(workspace, web):
    alert = raised(workspace, "m" * 256, "f" * 2_000)
    deliver(workspace.record, [PAGERDUTY])
    summary = web.posted[0]["payload"]["summary"]
    assert len(summary) <= 1_024
    assert summary.endswith(alert.id)


def test_an_email_has_no_header_or_markup_from_a_name(workspace, monkeypatch):
    server = MagicMock()
    server.sendmail.return_value = {}
    monkeypatch.setattr(smtplib, "SMTP", lambda *arguments, **options: server)
    alert = raised(workspace, "a\r\nBcc: b@x.invalid", "<b>income</b>")
    (attempt,) = deliver(
        workspace.record, ["mailto://mail.invalid?from=a@x.invalid&to=c@x.invalid"]
    )
    assert attempt.delivered
    _, recipients, text = server.sendmail.call_args.args
    message = message_from_string(text, policy=policy.default)
    assert (recipients, message["Bcc"]) == (["c@x.invalid"], None)
    assert message.get_content_type() == "text/plain"
    assert alert.id in message.get_content()


def test_a_refusal_is_explained_although_the_command_line_disables_logging(workspace, web):
    raised(workspace)
    web.status = 403
    logging.disable(logging.CRITICAL)
    try:
        (attempt,) = deliver(workspace.record, [PAGERDUTY])
    finally:
        logging.disable(logging.NOTSET)
    assert attempt.detail == "refused with HTTP 403"
