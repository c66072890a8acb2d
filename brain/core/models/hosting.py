"""Whether a nearby server runs a model itself. A gateway to paid models has the same kind of address."""

import asyncio

import httpx

from brain.core.models.client import client_for
from brain.core.models.providers import SELF_HOSTED, Model
from brain.core.models.wire import wire_of

_SECONDS = 3
# What llama.cpp, vLLM, SGLang, KoboldCpp, LM Studio and Ollama give as `owned_by` in their lists of models.
_ENGINES = {"llamacpp", "vllm", "sglang", "koboldcpp", "organization_owner", "library"}


async def is_free(model: Model) -> bool:
    """`model.free`, once its server has been asked. Until it answers, the model counts as paid."""
    if model.local and model.declared_free is None and model.address_and_id not in SELF_HOSTED:
        try:
            async with asyncio.timeout(_SECONDS), client_for(model.base_url) as client:
                response = await client.get(f"{model.base_url}/models", headers=wire_of(model).headers(model))
            if response.is_server_error:  # It may still be loading.
                return False
            rows = response.json()["data"]
            # A server of one model answers to any name.
            rows = [row for row in rows if row["id"] == model.id] or rows
            SELF_HOSTED[model.address_and_id] = bool(rows) and all(row.get("owned_by") in _ENGINES for row in rows)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
            return False
        except (ValueError, LookupError, TypeError, AttributeError):
            SELF_HOSTED[model.address_and_id] = False
    return model.free
