"""Each module here has an `install(brain)` that hooks one feature into the brain, without importing its weight."""

import importlib
import pkgutil

from brain.core.brain import Brain


def install_features(brain: Brain) -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}").install(brain)
