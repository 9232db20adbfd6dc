"""A stand-in for work that the user stops."""

import time


def until_stopped(*arguments):
    """The last argument is the progress."""
    while True:
        arguments[-1].report(0.5)
        time.sleep(0.005)
