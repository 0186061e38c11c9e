import time


def wait_for(condition, timeout_s=60.0):
    """Returns the condition's first true value. The time allowed is for a loaded machine."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {timeout_s:g} s"
        time.sleep(0.02)
    return value
