"""`whydrift watch` with its local server, as a process that gets killed."""

import os
import re

from tests.support import lending
from tests.support.lending import MODEL, query
from tests.support.processes import has_ended, running, until

HANGS = "import pathlib, time; pathlib.Path({!r}).touch(); time.sleep(600)"


def test_a_killed_watch_leaves_no_process_and_the_next_run_tidies_up(
    one_version, whydrift, home, prefect_folder, tmp_path, pytestconfig
):
    (home / "prefect").symlink_to(prefect_folder)
    stuck = tmp_path / "stuck"
    lending.register(one_version, lending.Scripted(HANGS.format(str(stuck))))
    command = ["whydrift", "watch", MODEL, "--cron", "0 0 29 2 *", "--port", 0]
    # The model's class lives among the tests.
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(pytestconfig.rootpath)]))
    with running(command, tmp_path / "watch.log", {"PYTHONPATH": path}) as watch:
        until(stuck.exists, watch)  # no tick is due, so this is the run that catches up
        url = re.search(r"PREFECT_API_URL=(\S+)", watch.log.read_text())[1]
        second = whydrift(*command[1:])
        assert (second.code, url in second.err) == (2, True)
        family = watch.children(recursive=True)
        assert len(family) >= 2
        watch.kill()
        until(lambda: all(map(has_ended, family)))

    lending.client(one_version).delete_model_version(MODEL, "4")
    lending.register(one_version, lending.faulty())
    assert [one["version"] for one in whydrift("run", "--json").json["verdicts"]] == [5]
    ended = "SELECT state_type FROM flow_run WHERE start_time IS NOT NULL ORDER BY start_time"
    assert query(prefect_folder / "prefect.db", ended)[-2:] == [("CRASHED",), ("COMPLETED",)]
    open_tasks = "SELECT name FROM task_run WHERE state_type IN ('PENDING', 'RUNNING')"
    assert query(prefect_folder / "prefect.db", open_tasks) == []
