"""Molecular dynamics: OpenMM's OpenCL platform against its reference platform, on a box of water."""

import numpy as np
import openmm as mm
from numpy.typing import ArrayLike
from openmm import app, unit

from common import Case, check

field = app.ForceField("tip3p.xml")
model = app.Modeller(app.Topology(), [])
model.addSolvent(field, boxSize=mm.Vec3(2, 2, 2))


def simulation(platform: str, method: object, properties: dict[str, str]) -> mm.Context:
    system = field.createSystem(model.topology, nonbondedMethod=method, nonbondedCutoff=0.9)
    context = mm.Context(system, mm.VerletIntegrator(0.001), mm.Platform.getPlatformByName(platform), properties)
    context.setPositions(model.positions)
    return context


def forces(context: mm.Context) -> ArrayLike:
    return np.array(context.getState(getForces=True).getForces(asNumpy=True))


def movement(context: mm.Context) -> ArrayLike:
    context.getIntegrator().step(10)
    end = context.getState(getPositions=True).getPositions(asNumpy=True).value_in_unit(unit.nanometer)
    return np.asarray(np.array(end) - np.array(model.positions.value_in_unit(unit.nanometer)))


def device() -> str:
    context = simulation("OpenCL", app.NoCutoff, FIRST)
    return str(context.getPlatform().getPropertyValue(context, "DeviceName"))


FIRST = {"OpenCLPlatformIndex": "0", "DeviceIndex": "0"}
cases: list[Case] = [
    (
        "Ewald forces",
        lambda: forces(simulation("OpenCL", app.PME, FIRST)),
        forces(simulation("Reference", app.PME, {})),
        1e-3,
    ),
    (
        "ten steps, mixed",
        lambda: movement(simulation("OpenCL", app.CutoffPeriodic, FIRST | {"Precision": "mixed"})),
        movement(simulation("Reference", app.CutoffPeriodic, {})),
        1e-3,
    ),
]
check(device, cases)
