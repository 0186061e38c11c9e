"""The stops and faults that are held on the robot.

There are no locks, so that a signal handler, or `drive` itself, may stop the robot at any moment.
"""

import itertools

from pilotage_protocol.messages import MAX_TEXT, RobotStop


class Latch:
    def __init__(self) -> None:
        self.fault: str | None = None
        self.fault_cause: BaseException | None = None
        self._numbers = itertools.count(1)
        self._latest: RobotStop | None = None
        self._released: RobotStop | None = None

    @property
    def stop(self) -> RobotStop | None:
        """The stop in force."""
        latest = self._latest
        return None if latest is self._released and self.fault is None else latest

    def set(self, reason: object) -> None:
        text = str(reason).encode(errors="replace").decode()[:MAX_TEXT]  # no wording may make a stop fail
        self._latest = RobotStop(number=next(self._numbers), reason=text)

    def fail(self, reason: str, cause: BaseException | None = None) -> None:
        """A stop that nothing releases. The first cause is kept."""
        if self.fault is None:
            self.fault_cause, self.fault = cause, reason
            self.set(reason)

    def release(self, number: int) -> None:
        latest = self._latest
        if latest is not None and latest.number == number:
            self._released = latest
