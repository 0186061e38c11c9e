"""The adapters in examples/."""

import math
import runpy
import sys
from contextlib import closing
from types import SimpleNamespace as Fields
from unittest.mock import MagicMock

import pytest

from pilotage_client import Command
from tests.support.waiting import wait_for


def example(pytestconfig, name):
    return runpy.run_path(pytestconfig.rootpath / "examples" / name)


def test_the_serial_adapter_on_a_pseudo_terminal(pytestconfig):
    from tests.onboard.firmware import Firmware

    serial_base = example(pytestconfig, "serial_base.py")["SerialBase"]
    with closing(Firmware()) as firmware, closing(serial_base(firmware.port, track_m=0.4)) as base:
        base.drive(Command(forward_mps=0.3, turn_radps=0.5))
        firmware.listen(30)
        assert firmware.orders[-1][1:] == (0.2, 0.4)
        assert base.odometry() is None

        # A quarter turn to the left, a restart of the controller, and 30 cm.
        firmware.say("boot v1.0\r\n\xff\nO 5 5\r\nO 4.843 5.157\nO 4.686 5.314\nO 1 x\nO 0 0\nO .15 .15\n")

        def has_arrived():
            firmware.say("O 0.3 0.3\n")
            return base.odometry() == pytest.approx((0, 0.3, math.pi / 2), abs=0.002)

        wait_for(has_arrived)
        wait_for(lambda: base.odometry() is None)


@pytest.mark.parametrize("stamped", [False, True])
def test_the_ros_adapter_against_stand_ins_for_ros(pytestconfig, monkeypatch, stamped):
    ros = MagicMock()
    for name in "rclpy rclpy.executors rclpy.qos rclpy.signals geometry_msgs.msg nav_msgs.msg".split():  # noqa: SIM905
        monkeypatch.setitem(sys.modules, name, ros)
    ros.TwistStamped = lambda: Fields(header=Fields(), twist=Fields(linear=Fields(), angular=Fields()))
    node = ros.create_node()
    with closing(example(pytestconfig, "ros2_base.py")["Ros2Base"](stamped=stamped)) as base:
        base.drive(Command(0.3, 0.1, -0.5))
        (sent,) = node.create_publisher().publish.call_args.args
        assert (sent.twist if stamped else sent) == Fields(
            linear=Fields(x=0.3, y=0.1), angular=Fields(z=-0.5)
        )
        assert base.odometry() is None
        hear = node.create_subscription.call_args.args[2]
        pose = Fields(position=Fields(x=1, y=2), orientation=Fields(x=0, y=0, z=math.sin(1), w=math.cos(1)))
        assert wait_for(lambda: hear(Fields(pose=Fields(pose=pose))) or base.odometry()) == pytest.approx(
            (1, 2, 2)
        )
