"""Systems that cannot run a study, and the limit on what a job asks of a cluster."""

from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from augbench.cli import launch
from augbench.cli.app import app
from augbench.common.errors import UserError
from tests.test_needs import needs_of

LONG_JOB = {"dataset": "trec", "augmenter": "gpt2"}


@pytest.mark.parametrize(("hours", "minutes"), [("", 24 * 60), ("1.5", 90)])
def test_no_retry_asks_for_more_time_than_the_cap(tmp_path, monkeypatch, hours, minutes):
    monkeypatch.setenv("AUGBENCH_MAX_HOURS", hours)
    runtime = needs_of(tmp_path, 200_000, device="cpu").of("augment")["runtime"]
    assert [runtime(LONG_JOB, attempt) for attempt in (1, 3)] == [minutes, minutes]


@pytest.mark.parametrize("hours", ["8h", "0", "inf", "nan"])
def test_a_cap_that_is_no_time_is_refused(tmp_path, monkeypatch, hours):
    monkeypatch.setenv("AUGBENCH_MAX_HOURS", hours)
    with pytest.raises(UserError, match="a number of hours"):
        needs_of(tmp_path)


@pytest.mark.parametrize("command", ["run", "fetch"])
def test_windows_is_refused_before_anything_is_read(monkeypatch, command):
    monkeypatch.setattr(launch, "find_study", None)
    monkeypatch.setattr("augbench.workflow.machine.sys", SimpleNamespace(platform="win32"))
    assert "WSL" in str(CliRunner().invoke(app, [command, "a.csv"]).exception)
