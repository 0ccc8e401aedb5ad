"""Hearing Ctrl-C and SIGTERM, so that work under way can be saved before this process ends."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def on_stop(handle: Callable[[], None]) -> Iterator[None]:
    """Call `handle` on either signal. Python lets only the main thread hear them, so in another this does nothing."""
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ():
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: handle()))
        yield
