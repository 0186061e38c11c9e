from hypothesis import given
from hypothesis import strategies as st

from pilotage.runtime.timeline import Timeline
from pilotage_protocol.messages import FrameHeader
from pilotage_protocol.plan import Command, Plan

FRAME_NS, BOOT_NS = 10**8, 10**15
steps_ns = st.just(0) | st.integers(10**9, 10**13) | st.integers(-(10**13), -(10**9))


@given(st.lists(st.tuples(steps_ns, st.booleans()), max_size=20))
def test_whatever_the_clock_does_frames_and_commands_keep_their_true_times(steps):
    timeline, error_ns, told, truth = Timeline(), 0, [], []
    for index, (step_ns, commanded_before_it) in enumerate([(0, False), *steps]):
        true_ns, command = BOOT_NS + index * FRAME_NS, Command(index / 100)
        error_ns += step_ns
        truth.append((true_ns - FRAME_NS // 2, command))
        told.append((truth[-1][0] + error_ns - step_ns * commanded_before_it, command))
        if len(dict(told)) < len(told):
            return  # Two moments have come to share one stamp.
        header = FrameHeader(sequence=index, stamp_ns=true_ns + error_ns, applied=told)
        steady = timeline.steady(header, index / 10)
        assert (steady.stamp_ns, list(steady.applied)) == (true_ns, truth)
        assert timeline.for_robot(Plan(frame_stamp_ns=steady.stamp_ns)).frame_stamp_ns == header.stamp_ns


@given(st.lists(st.floats(0, 30), max_size=20))
def test_no_delay_on_the_network_is_taken_for_a_step(delays_s):
    timeline, received_s = Timeline(), 0.0
    for index, delay_s in enumerate([0.0, *delays_s]):
        received_s = max(received_s, index * 3 + delay_s)
        header = FrameHeader(sequence=index, stamp_ns=BOOT_NS + index * 3 * 10**9)
        assert timeline.steady(header, received_s) == header
