"""Reads a recording as a viewer does: by its index, and with only the schemas that it carries."""

import json
from collections import defaultdict

import cv2
import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from mcap.reader import SeekingReader
from scipy.spatial.transform import Rotation


@pytest.fixture(scope="module")
def topics(drive):
    messages, decoders = defaultdict(list), {}
    with drive.path.open("rb") as file:
        for schema, channel, message in SeekingReader(file, validate_crcs=True).iter_messages():
            if schema.id not in decoders:
                decoders[schema.id] = decoder_for(schema)
            messages[channel.topic.removeprefix("/rover/")].append(decoders[schema.id](message.data))
    return messages


def decoder_for(schema):
    if schema.encoding == "jsonschema":
        return json.loads
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(schema.data).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(schema.name)).FromString


def placed(points, shift, turn):
    return Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply(points) + np.array(
        [shift.x, shift.y, shift.z]
    )


def test_pictures_poses_and_commands_are_those_of_the_drive(drive, topics):
    assert len(topics["colour"]) == len(topics["pose"]) == len(drive.samples)
    picture = cv2.imdecode(np.frombuffer(topics["colour"][-1].data, np.uint8), cv2.IMREAD_COLOR)
    assert np.array_equal(picture[..., ::-1], drive.navigator.board.frame.colour)
    assert topics["colour/calibration"][0].frame_id == topics["colour"][0].frame_id
    position = topics["pose"][-1].pose.position
    assert (position.x, position.y) == pytest.approx(drive.samples[-1].truth[:2], abs=0.03)
    speeds = [plan.knots[0].forward_mps if plan.knots else 0 for plan in drive.plans]
    assert [command["forward_mps"] for command in topics["command"]] == speeds


def test_depth_lands_on_the_floor_and_the_walls(topics):
    image, lens = topics["depth"][-1], topics["depth/calibration"][0]
    assert (image.encoding, image.width, image.height) == ("16UC1", lens.width, lens.height)
    depth_m = np.frombuffer(image.data, "<u2").reshape(image.height, image.width) / 1000
    rows, columns = np.nonzero((depth_m > 0) & (depth_m < 3))
    rays = np.c_[columns, rows, np.ones_like(rows)] @ np.linalg.inv(np.reshape(lens.K, (3, 3))).T
    points, frame_id = rays * depth_m[rows, columns, None], image.frame_id
    tree = next(tree for tree in topics["tf"] if str(tree.transforms[0].timestamp) == str(image.timestamp))
    while frame_id != "map":
        link = next(link for link in tree.transforms if link.child_frame_id == frame_id)
        points, frame_id = placed(points, link.translation, link.rotation), link.parent_frame_id
    x, y, z = points.T
    from_surface_m = np.min([abs(z), abs(y + 2), abs(y - 2), np.hypot(x - 1.2, y - 0.7)], axis=0)
    assert len(points) > 3000 and np.percentile(from_surface_m, 95) < 0.06


def test_the_map_shows_the_post_where_it_stands(topics):
    grid = topics["map"][-1]
    cells = np.frombuffer(grid.data, np.uint8).reshape(-1, grid.column_count, grid.cell_stride)
    assert [field.name for field in grid.fields] == ["red", "green", "blue", "alpha"]
    rows, columns = np.nonzero(cells[..., 0] > 2 * cells[..., 1].astype(int))
    centres = np.c_[columns + 0.5, rows + 0.5, 0 * rows] * grid.cell_size.x
    obstacles = placed(centres, grid.pose.position, grid.pose.orientation)[:, :2]
    near = obstacles[np.linalg.norm(obstacles - (1.2, 0.7), axis=1) < 0.5]
    assert len(near) and near.mean(axis=0) == pytest.approx((1.18, 0.69), abs=0.05)


@pytest.mark.parametrize(("topic", "within_m"), [("route", 0.3), ("plan", 2.5)])
def test_lines_lead_from_the_robot_towards_the_goal(drive, topics, topic, within_m):
    line = topics[topic][-1].entities[0].lines[0]
    points = placed([(p.x, p.y, p.z) for p in line.points], line.pose.position, line.pose.orientation)[:, :2]
    assert points[0] == pytest.approx(drive.robot.pose[:2], abs=0.2)
    assert np.linalg.norm(points[-1] - (2.5, -0.5)) < within_m
    assert any(not update.entities[0].lines[0].points for update in topics[topic]), "a pause clears it"
