"""Choosing the model, and downloading one that runs inside Wolfeel."""

from brain.core.feature import Feature
from brain.core.turns.loop import Step
from brain.features.models.commands import cloud, local, model
from brain.features.models.weights import WeightsDownload


class ModelChoice(Feature):
    commands = (model, local, cloud)

    def __init__(self, download: WeightsDownload) -> None:
        self._download = download

    async def prepare_step(self, step: Step) -> None:
        await self._download.ensure(step)
