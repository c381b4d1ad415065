"""The steps of random programs. Each rule picks operands that make its op valid."""

from . import (
    control_flow,
    elementwise,
    gradients,
    handles,
    images,
    indexing,
    layers,
    movement,
    reductions,
)

FAMILIES = [
    control_flow,
    elementwise,
    gradients,
    handles,
    images,
    indexing,
    layers,
    movement,
    reductions,
]
RULES = [
    function
    for family in FAMILIES
    for function in vars(family).values()
    for _ in range(getattr(function, "weight", 0))
]
