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
    patterns,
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
    patterns,
    reductions,
]
RULES = [
    function
    for family in FAMILIES
    for function in vars(family).values()
    for _ in range(getattr(function, "weight", 0))
]
PATTERNS = [rule for rule in RULES if rule.__module__ == patterns.__name__]
