"""A robot's stamps as the navigator needs them: rising steadily, whatever the robot's clock does."""

from pilotage_protocol.messages import FrameHeader
from pilotage_protocol.plan import Plan
from pilotage_protocol.wire import ProtocolError

_STEP_NS = 500_000_000
"""A stamp that is further out of line than this shows that the clock has been set."""
_DRIFT = 1e-3
"""Far more than two clocks' rates differ by."""
_LEAST_GAP_NS = 1_000_000


class Timeline:
    """The network can make a frame late, but never early. So an early frame shows a clock set ahead."""

    def __init__(self) -> None:
        self._offset_ns = 0
        self._last: tuple[int, int] | None = None
        """The latest frame's steady stamp, and when it arrived."""
        self._least_lag_ns = 0
        self._applied_ns: dict[int, int] = {}

    def steady(self, header: FrameHeader, received_s: float) -> FrameHeader:
        """Raises `ProtocolError` for a frame that is out of order."""
        received_ns, earlier_offset_ns = round(received_s * 1e9), self._offset_ns
        stamp_ns = header.stamp_ns + self._offset_ns
        if self._last is None:
            self._least_lag_ns = received_ns - stamp_ns
        else:
            last_ns, waited_ns = self._last[0], received_ns - self._last[1]
            if stamp_ns < last_ns - _STEP_NS or received_ns - stamp_ns < self._least_lag_ns - _STEP_NS:
                stamp_ns = last_ns + max(waited_ns, _LEAST_GAP_NS)
                self._offset_ns, self._least_lag_ns = stamp_ns - header.stamp_ns, received_ns - stamp_ns
            elif stamp_ns <= last_ns:
                raise ProtocolError("stamp_ns must rise from frame to frame")
            self._least_lag_ns = min(self._least_lag_ns + round(_DRIFT * waited_ns), received_ns - stamp_ns)
        self._last = stamp_ns, received_ns

        def shifted(at_ns: int) -> int:
            """A command that is new to us was given just now, on one side of the step or the other."""
            choices_ns = at_ns + self._offset_ns, at_ns + earlier_offset_ns
            return min(choices_ns, key=lambda choice_ns: abs(choice_ns - stamp_ns))

        known = self._applied_ns
        self._applied_ns = known = {at: known[at] if at in known else shifted(at) for at, _ in header.applied}
        applied = sorted(
            ((max(known[at], 0), command) for at, command in header.applied), key=lambda row: row[0]
        )
        return header.model_copy(update={"stamp_ns": stamp_ns, "applied": tuple(applied)})

    def for_robot(self, plan: Plan) -> Plan:
        """A plan from before a step names a stamp that the robot never sent, and so moves nothing."""
        if self._offset_ns == 0:
            return plan
        stamp_ns = min(max(plan.frame_stamp_ns - self._offset_ns, 0), 2**63 - 1)
        return plan.model_copy(update={"frame_stamp_ns": stamp_ns})
