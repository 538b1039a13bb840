"""Less time spent starting and ending a process."""

import atexit
import gc


def collect_garbage_less_often() -> None:
    """The scientific libraries create a million lasting objects as they are imported.

    At Python's default threshold, searching those again and again takes a quarter of the imports'
    time, and another second at exit.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
