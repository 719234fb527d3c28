"""Serves MiniWoB++ on loopback, starts each episode, and hears its raw reward."""

import json
import mimetypes
from pathlib import Path

from tests.support.web import Handler, Web

_START = """
<style>#reward-display, #click-canvas, #sync-task-cover { display: none !important }</style>
<script>addEventListener("load", () => setTimeout(() => {
  const [task, seed] = EPISODE, end = core.endEpisode;
  core.endEpisode = (...given) => {
    const isFirst = !WOB_DONE_GLOBAL;
    end(...given);
    if (!isFirst || !WOB_DONE_GLOBAL) return;
    const report = new XMLHttpRequest();
    report.open("POST", "/reward", false);
    report.send(JSON.stringify([task, seed, WOB_RAW_REWARD_GLOBAL]));
  };
  Math.seedrandom(seed);
  core.EPISODE_MAX_TIME = 600000;
  core.startEpisodeReal();
}))</script>
"""
"""The scoreboard is hidden, so that no solver can see a reward. An episode's first reward is its only one."""


class Fixture:
    def __init__(self, web: Web, folder: Path) -> None:
        self.rewards: dict[tuple[str, int], float] = {}
        self._web, self._folder = web, folder.resolve()
        web.serve("/reward", self._hear)
        web.serve("/*", self._send)

    def url_of(self, task: str, seed: int) -> str:
        return f"{self._web.base}/miniwob/{task}.html?seed={seed}"

    def _hear(self, visit: Handler) -> None:
        task, seed, reward = visit.seen.json
        self.rewards.setdefault((task, seed), reward or 0)
        visit.reply()

    def _send(self, visit: Handler) -> None:
        path = (self._folder / visit.seen.place.lstrip("/")).resolve()
        if not (path.is_relative_to(self._folder) and path.is_file()):
            visit.reply("No such file", 404)
        elif seed := visit.seen.query.get("seed"):
            start = _START.replace("EPISODE,", f"{json.dumps([path.stem, int(seed)])},")
            visit.reply(path.read_bytes() + start.encode())
        else:
            kind = mimetypes.guess_type(path)[0]
            visit.reply(path.read_bytes(), content_type=kind, cache_control="max-age=3600")
