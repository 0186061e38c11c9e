import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pilotage.filtering.features import match_features
from pilotage.filtering.gauss_newton import Fit, newton_step
from pilotage.filtering.laplace import laplace_update
from pilotage.filtering.residuals import Rows, linearise, sample
from pilotage.filtering.rigid import adjoint, perturbed, rigid_fit, step_between
from pilotage.geometry import Pose2, base_from_optical, invert
from pilotage.mapping.pinhole import Pinhole
from pilotage.mapping.pyramid import build_pyramid
from pilotage.sim.standard import STANDARD_CAMERA
from tests.support.tracking import FURNISHED, view_from

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=range(5))
def random(request):
    return np.random.default_rng(request.param)


def some_pose(random):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec(random.normal(size=3)).as_matrix(), random.normal(size=3)
    return pose


def some_covariance(random, size=6):
    root = random.normal(size=(size, 2 * size))
    return root @ root.T


def test_steps_agree_with_scipy_and_invert(random):
    pose, step = some_pose(random), random.uniform(-1, 1, 6)
    relative = invert(pose) @ perturbed(pose, step)
    assert relative[:3, :3] == pytest.approx(Rotation.from_rotvec(step[3:]).as_matrix())
    assert relative[:3, 3] == pytest.approx(step[:3])
    assert step_between(pose, perturbed(pose, step)) == pytest.approx(step)


def test_the_adjoint_carries_a_small_step_to_another_frame(random):
    a_from_b, step = some_pose(random), 1e-6 * random.normal(size=6)
    carried = step_between(np.eye(4), perturbed(a_from_b, step) @ invert(a_from_b))
    assert adjoint(a_from_b) @ step == pytest.approx(carried, abs=1e-10)


def test_a_rigid_fit_recovers_the_pose_of_flat_points(random):
    a_from_b, points = some_pose(random), random.normal(size=(9, 3)) * [1, 1, 0]
    assert rigid_fit(points @ a_from_b[:3, :3].T + a_from_b[:3, 3], points) == pytest.approx(a_from_b)


def test_without_noise_the_update_is_the_product_of_two_gaussians(random):
    hessian, prior, to_prior = some_covariance(random, 7), some_covariance(random), random.normal(size=6)
    information = np.linalg.inv(prior)
    covariance = np.linalg.inv(hessian[:6, :6] + information)
    mean = covariance @ (information @ to_prior - hessian[:6, 6])
    assert newton_step(hessian, information, to_prior) == pytest.approx(mean)
    step, spread = laplace_update(Fit(np.eye(4), None, hessian, np.zeros((6, 6))), to_prior, prior)
    assert step == pytest.approx(mean, abs=0.02) and spread == pytest.approx(covariance, abs=0.02)


def test_curvature_that_is_all_noise_leaves_the_prior_alone(random):
    hessian, noise = np.diag([1e4] * 7), np.diag([1e4, 0, 0, 0, 0, 0])
    hessian[:6, 6] = 100
    prior, to_prior = some_covariance(random), random.normal(size=6)
    step, covariance = laplace_update(Fit(np.eye(4), None, hessian, noise), to_prior, prior)
    assert (step[0], covariance[0, 0]) == pytest.approx((to_prior[0], prior[0, 0]))
    assert step[1:] == pytest.approx(-0.01, abs=1e-3)


@pytest.mark.parametrize("axis", range(6))
def test_jacobians_match_finite_differences(axis):
    row, column = np.indices((60, 80), np.float32)
    depth_m, texture = 1 / (0.6 + 0.002 * column + 0.003 * row), 1 + 0.01 * column - 0.02 * row
    level = build_pyramid(Pinhole(*np.float32([50, 55, 39.5, 29.5])), depth_m, texture)[0]
    samples = sample(level, 700)

    def rows_at(size):
        pose = perturbed(np.eye(4), size * np.eye(6)[axis]).astype(np.float32)
        rows = Rows(*(np.empty((height, 2 * len(samples.texture)), np.float32) for height in (7, 6)))
        count, _ = linearise(samples, level, pose[:3], pose[:3, :3].T.copy(), np.float32(0), rows)
        assert count == len(samples.texture) + np.count_nonzero(samples.texture) > 1000
        return rows.mean[:, :count]

    slope = (rows_at(2e-4)[6] - rows_at(-2e-4)[6]) / 4e-4
    assert slope == pytest.approx(rows_at(0)[axis], abs=0.2, rel=0.01)


def test_features_find_a_turn_too_large_for_dense_alignment():
    mount, pose = base_from_optical(STANDARD_CAMERA), Pose2(1.1, 0.1, 0.8)
    found = match_features(view_from(FURNISHED, (1, 0, 0.5)).detail, view_from(FURNISHED, pose).detail)
    true = invert(Pose2(1, 0, 0.5).matrix() @ mount) @ pose.matrix() @ mount
    assert np.abs(step_between(true, found)).max() < 0.05
