"""The models on offer, and what a name after `local/` means."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from brain.core.base import machine
from brain.core.base.downloads import hub_folder
from brain.core.base.errors import Problem

GB = 10**9
USUAL_FILE = "*[qQ]4_[kK]_[mM]*.gguf"


@dataclass(frozen=True)
class Choice:
    name: str
    repository: str  # "" for a file on this machine
    file: str  # a GGUF file's name or pattern; "" for SmolLM3, which is converted from its makers' own weights
    download_gb: float = 0
    memory_gb: int = 0  # of the whole machine, with room for the system and the speech models
    cores: int = 1  # with fewer, a smaller model is the better one
    context_tokens: int = 16_384
    longest_answer: int = 4096  # tokens

    def folder(self, models: Path) -> Path:
        """For all that belongs to this model, so that deleting one folder removes it."""
        digest = hashlib.sha256(f"{self.repository}/{self.file}".encode()).hexdigest()[:8]
        return models / "chat" / f"{Path(self.repository or self.file).name}-{digest}"

    def weights(self, models: Path) -> Path | None:
        """The file to load, if nothing is left to download or convert."""
        if not self.repository:
            return Path(self.file)
        ready = self.folder(models) / "ready"
        found = hub_folder(self.repository, self.folder(models)) / ready.read_text() if ready.exists() else None
        return found if found and found.is_file() else None


SMOLLM3 = Choice("smollm3-3b", "HuggingFaceTB/SmolLM3-3B", "", 6.2, 6, longest_answer=2048)
# Best first. All are under the Apache 2.0 licence. The first uses 3 billion of its weights for a token, so it is quick.
CHOICES = (
    Choice("qwen3.6-35b", "unsloth/Qwen3.6-35B-A3B-GGUF", "Qwen3.6-35B-A3B-UD-Q4_K_M.gguf", 22.1, 31, 4, 32_768),
    Choice("qwen3.5-9b", "unsloth/Qwen3.5-9B-GGUF", "Qwen3.5-9B-Q4_K_M.gguf", 5.7, 12, 8, 32_768),
    Choice("qwen3.5-4b", "unsloth/Qwen3.5-4B-GGUF", "Qwen3.5-4B-Q4_K_M.gguf", 2.7, 6, 2),
    Choice("qwen3.5-2b", "unsloth/Qwen3.5-2B-GGUF", "Qwen3.5-2B-Q4_K_M.gguf", 1.3, 3),
    SMOLLM3,
)


def fitting() -> list[Choice]:
    memory, cores = machine.memory(), machine.cores()
    if found := [choice for choice in CHOICES if choice.memory_gb * GB <= memory and choice.cores <= cores]:
        return found
    least = min(choice.memory_gb for choice in CHOICES)
    raise Problem(
        f"A model inside Wolfeel needs {least} GB of memory, and there are {memory / GB:.1f}. "
        "Allow it more, or run wolfeel setup to choose a hosted model."
    )


def downloaded(models: Path) -> list[Choice]:
    return [choice for choice in CHOICES if choice.weights(models)]


def unnamed(models: Path) -> str:
    """What plain `local` means: the best model that is here, or nothing before the first download."""
    if found := downloaded(models):
        return found[0].name
    return "smollm2-1.7b" if any(models.glob("chat/SmolLM2-1.7B-*")) else ""


def is_retired(name: str) -> bool:
    return bool(re.fullmatch(r"smollm2-1\.7b|HuggingFaceTB/SmolLM2-\w+-Instruct", name, re.IGNORECASE))


def named(name: str) -> Choice:
    name = re.sub(r"^(https://)?(huggingface|hf)\.co/|(?<=/)(blob|resolve)/main/|\?download=true$", "", name)
    if is_retired(name):
        offers = " or ".join(f"/model local/{choice.name} ({choice.download_gb} GB)" for choice in fitting())
        raise Problem(
            f"SmolLM2 is no longer offered, since it could not do errands. To download a better model, send {offers}, "
            "or run wolfeel setup. You can then delete the SmolLM2 folder under models/chat in the home."
        )
    for choice in CHOICES:
        if name.lower() in (choice.name, choice.repository.lower()):
            return choice
    if name.startswith(("/", "~/")):
        if not (path := Path(name).expanduser()).is_file():
            raise Problem(f"There is no file {path}. Correct the path after local/.")
        return Choice(name, "", str(path))
    if not (parts := re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.gguf)|:(\w+)|/)?", name)):
        raise Problem(
            f'There is no local model "{name}". After local/ write {", ".join(choice.name for choice in CHOICES)}, '
            "a hub repository as owner/name, or the full path of a GGUF file."
        )
    repository, file, precision = parts.groups()
    if precision:
        file = "*[-._]" + "".join(f"[{letter.lower()}{letter.upper()}]" for letter in precision) + "[-.]*gguf"
    # A large model comes in numbered parts, and needs them all.
    return Choice(name, repository, re.sub(r"-\d{5}-of-", "-*-of-", file or USUAL_FILE))
