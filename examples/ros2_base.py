"""A base with a ROS 2 driver: velocities go to `cmd_vel`, and odometry comes from `odom`.

    [base]
    adapter = "ros2_base:Ros2Base"
    stamped = true  # if `ros2 topic type /cmd_vel` says TwistStamped

Source your ROS 2 set-up first. The driver must stop the motors by itself when `cmd_vel` falls silent.
"""

import math
import threading
import time

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions

from pilotage_client import Command

STALE_S = 0.2


class Ros2Base:
    def __init__(self, cmd_vel: str = "cmd_vel", odom: str = "odom", stamped: bool = False) -> None:
        # With its own handlers, ROS would shut down on Ctrl-C before the wheels had their last zeros.
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        self._node = rclpy.create_node("pilotage")
        self._stamped = stamped
        self._publisher = self._node.create_publisher(TwistStamped if stamped else Twist, cmd_vel, 1)
        self._pose = (0.0, 0.0, 0.0)
        self._heard_s = -math.inf
        self._node.create_subscription(Odometry, odom, self._hear, qos_profile_sensor_data)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        threading.Thread(target=self._executor.spin, daemon=True).start()

    def drive(self, command: Command) -> None:
        message = TwistStamped()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.twist.linear.x = command.forward_mps
        message.twist.linear.y = command.left_mps
        message.twist.angular.z = command.turn_radps
        self._publisher.publish(message if self._stamped else message.twist)

    def odometry(self) -> tuple[float, float, float] | None:
        """An old pose would claim that the robot stands still, so none is better."""
        return self._pose if time.monotonic() - self._heard_s < STALE_S else None

    def close(self) -> None:
        time.sleep(0.1)  # lets the last zeros leave
        self._executor.shutdown()
        self._node.destroy_node()
        rclpy.shutdown()

    def _hear(self, message: Odometry) -> None:
        place, q = message.pose.pose.position, message.pose.pose.orientation
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))
        self._pose, self._heard_s = (place.x, place.y, yaw), time.monotonic()
