"""The parts of the MiniWoB++ benchmark that decide what counts."""

import sys

from bench.miniwob import command
from bench.miniwob.fixture import Fixture
from bench.miniwob.left_out import LEFT_OUT
from bench.miniwob.page import SOLVERS


def test_it_says_when_the_tasks_are_not_installed(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["miniwob", "--installed", str(tmp_path)])
    command.main()
    assert capsys.readouterr().out.startswith("miniwob is not installed\n")


def test_no_task_is_both_played_and_left_out():
    assert len(SOLVERS) >= 50 and SOLVERS.keys().isdisjoint(" ".join(LEFT_OUT.values()).split())


def test_an_episode_whose_step_fails_has_no_reward_and_keeps_its_cause(web, tmp_path):
    class Refusing:
        def call(self, tool, **arguments):
            return {"isError": True, "content": [{"text": "needs_browser: there is none."}]}

    episode = command.play(Refusing(), Fixture(web, tmp_path), "click-test", 1)
    assert (episode.reward, episode.trouble) == (None, "needs_browser: there is none.")
