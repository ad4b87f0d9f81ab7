"""The dimension-free flow (the paper's Eq. 9), on Gauss–Legendre nodes in a.

With x = ⟨u,z⟩ + sG and e = h − f̂:

    a′ = E[e σ(x)] − λ_a a,    s′ = a E[e σ′(x) G] − λ_w s,    u′ = a E[e σ′(x) z] − λ_w u.

Output weights grow as the flow goes on, and it turns stiff. LSODA then changes to an implicit
method, which with the Jacobian below needs a tenth of the evaluations that RK45 does.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from msp_verify.algebra.activation import Activation
from msp_verify.analysis.simulation.activation import Floats, Relu, smoothed
from msp_verify.analysis.simulation.quotient import Quotient
from msp_verify.analysis.simulation.settings import Dynamics
from msp_verify.analysis.simulation.trajectory import (
    BLOW_UP,
    Monomials,
    Status,
    Trajectory,
    risk_distance,
)
from msp_verify.errors import LimitError
from msp_verify.progress import track

MAX_UNKNOWNS = 4096
MAX_GRID = 1 << 24
"""Nodes in a × nodes in G × classes."""
TOLERANCE = 1e-6

_Averages = tuple[Floats, Floats, Floats]


@dataclass(frozen=True, eq=False)
class Population:
    """A run of infinitely many neurons, followed at some initial output weights."""

    trajectory: Trajectory
    neurons: Floats
    """The initial a of each."""
    weights: Floats
    """The last u of each, one a row."""
    quadrature_error: float | None = None


def run_flow(
    classes: Quotient,
    activation: Activation | Relu,
    dynamics: Dynamics,
    times: Floats,
    monomials: Monomials,
) -> Population:
    """Integrate, and again with half the nodes to estimate the error in the risk."""
    _check_size(classes, dynamics)
    fine = _integrate(_Flow(classes, activation, dynamics), times, monomials, "flow")
    if fine.trajectory.status != "complete":
        return fine
    if isinstance(activation, Relu):
        activation = replace(activation, rounding=2 * activation.rounding)
    halved = replace(
        dynamics, nodes=dynamics.nodes // 2, gaussian_nodes=dynamics.gaussian_nodes // 2
    )
    coarse = _integrate(_Flow(classes, activation, halved), times, monomials, "error estimate")
    if coarse.trajectory.status != "complete":
        return fine
    return replace(fine, quadrature_error=risk_distance(fine.trajectory, coarse.trajectory))


def _check_size(classes: Quotient, dynamics: Dynamics) -> None:
    per_node = len(classes.sizes) * dynamics.gaussian_nodes
    most = min(MAX_UNKNOWNS // (len(classes.frame) + 2), MAX_GRID // per_node)
    if dynamics.nodes > most:
        raise LimitError(f"--nodes: this target takes at most {most}, not {dynamics.nodes}")


class _Flow:
    """The vector field. A neuron is a row (a, s, u), with u in the coordinates of V*."""

    def __init__(self, classes: Quotient, activation: Activation | Relu, dynamics: Dynamics):
        self.classes = classes
        self.points, self.shares, self.means = classes.points, classes.shares, classes.means
        neurons, masses = np.polynomial.legendre.leggauss(dynamics.nodes)
        self.masses = masses / 2
        self.start = np.zeros((dynamics.nodes, len(classes.frame) + 2))
        self.start[:, 0], self.start[:, 1] = neurons, dynamics.smoothing
        self.penalties = np.full(self.start.shape[1], dynamics.penalty_w)
        self.penalties[0] = dynamics.penalty_a
        count = dynamics.gaussian_nodes if dynamics.smoothing else 1
        self._smoothed = smoothed(activation, count)
        # Work is counted, in units of about one value of σ, so that a run ends where it did before.
        self._evaluation_cost = dynamics.nodes * len(self.points) * count + 10_000
        self._factoring_cost = self.start.size**3 // 300 + self.start.size**2
        self.budget = max(8000 * self._evaluation_cost + 300 * self._factoring_cost, 5 * 10**8)

    def residual(self, flat: Floats) -> Floats:
        """E[h | class] − f̂."""
        state = flat.reshape(self.start.shape)
        return self._residual(state, self._averages(state))

    def velocity(self, time: float, flat: Floats) -> Floats:
        """The right-hand side. An overflow becomes a huge number, and so a rejected step."""
        state = flat.reshape(self.start.shape)
        averages = self._averages(state)
        return _finite(self._drift(state, averages, self._residual(state, averages)).ravel())

    def jacobian(self, time: float, flat: Floats) -> Floats:
        """Neurons interact through f̂ alone: a matrix of low rank, plus a block for each neuron."""
        self.budget -= self._factoring_cost
        state = flat.reshape(self.start.shape)
        count, size = state.shape
        value, slope, tilt = averages = self._averages(state)
        a = state[:, :1]
        gradients = np.concatenate(
            [value[:, None], (a * tilt)[:, None], (a * slope)[:, None] * self.points.T], axis=1
        ).reshape(state.size, -1)
        matrix = gradients * -self.shares @ (gradients.T * np.repeat(self.masses, size))
        blocks, each = matrix.reshape(count, size, count, size), np.arange(count)
        residual = self._residual(state, averages)
        drift = self._drift(state, averages, residual)
        for column, nudge in enumerate(1e-7 * np.eye(size)):
            moved = self._drift(state + nudge, self._averages(state + nudge), residual)
            blocks[each, :, each, column] += (moved - drift) / nudge[column]
        return _finite(matrix)

    def _averages(self, state: Floats) -> _Averages:
        self.budget -= self._evaluation_cost
        return self._smoothed(state[:, 2:] @ self.points.T, state[:, 1])

    def _residual(self, state: Floats, averages: _Averages) -> Floats:
        return np.asarray(self.means - self.masses * state[:, 0] @ averages[0])

    def _drift(self, state: Floats, averages: _Averages, residual: Floats) -> Floats:
        value, slope, tilt = averages
        a, error = state[:, 0], self.shares * residual
        pull = a[:, None] * (slope @ (error[:, None] * self.points))
        drift = np.column_stack([value @ error, a * (tilt @ error), pull])
        return np.asarray(drift - self.penalties * state)


def _finite(values: Floats) -> Floats:
    if np.isfinite(values.sum()):
        return values
    return np.nan_to_num(values, nan=1e100, posinf=1e100, neginf=-1e100)


def _integrate(flow: _Flow, times: Floats, monomials: Monomials, label: str) -> Population:
    from scipy.integrate import LSODA

    classes, state = flow.classes, flow.start.ravel()
    residuals = [flow.means]  # E a = 0, so the network starts at 0
    ceiling = BLOW_UP * (1 + classes.risk(flow.means))
    scale = np.clip(np.abs(flow.means).max(), 1e-6, 1)
    status: Status = "complete"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "lsoda")  # its failure becomes the status
        solver = LSODA(
            flow.velocity,
            0,
            state.copy(),
            times[-1],
            rtol=TOLERANCE,
            atol=TOLERANCE * scale / 100,
            jac=flow.jacobian,
        )
        for time in track(times[1:], label):
            while solver.t < time and solver.status == "running" and flow.budget > 0:
                solver.step()
            reached = solver.dense_output()(time) if solver.t >= time else solver.y
            residual = flow.residual(reached)
            if not classes.risk(residual) <= ceiling:
                status = "diverged"
                break
            if solver.t < time:
                status = "stiff"
                break
            state = reached
            residuals.append(residual)
    errors = np.array(residuals)
    coefficients = monomials.of((flow.means - errors)[:, classes.labels])
    trajectory = Trajectory(times[: len(errors)], classes.risk(errors), coefficients, status)
    weights = state.reshape(flow.start.shape)[:, 2:] @ classes.frame
    return Population(trajectory, flow.start[:, 0], weights)
