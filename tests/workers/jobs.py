"""Jobs for the tests of workers. A worker imports them."""

import os
import pickle
import time
from pathlib import Path

import msgspec

from trotline.routes.route import KeyRejected
from trotline.workers.wire import REPLY_HEADER


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def reply_with_a_pickle(path) -> str:
    payload = pickle.dumps(Touch(path))
    os.write(3, REPLY_HEADER.pack(len(payload), False) + payload)
    os._exit(0)


def of_the_wrong_type() -> list[int]:
    return ["one"]


class Odd(msgspec.Struct):
    text: str
    number: int | str


def unencodable() -> Odd:
    return Odd("cut \ud83d", 2**70)


def refuse() -> None:
    class OnlyHere(KeyRejected):
        pass

    raise OnlyHere("no", "Check the key", rest=7)


def slow_length(data, seconds) -> int:
    time.sleep(seconds)
    return len(data)
