import shlex
from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from brain.core.base.phrases import code_block
from brain.core.base.translatable import Translatable
from brain.toolkit import programs
from skills.cloud import hiding, rules
from wolfeel import Context, Effect, FunctionTool, Need, Problem, Result, tool

SECONDS = 90
MOST_BYTES = 8 * 2**20
# What each program needs to find the owner's own sign-in.
PASSED_ON = {
    "kubectl": "KUBECONFIG AWS_PROFILE CLOUDSDK_CONFIG",
    "gcloud": "CLOUDSDK_CONFIG CLOUDSDK_ACTIVE_CONFIG_NAME CLOUDSDK_CORE_PROJECT CLOUDSDK_PYTHON",
    "aws": """AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_ACCESS_KEY_ID
        AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_ROLE_ARN AWS_WEB_IDENTITY_TOKEN_FILE""",
}
Arguments = Annotated[list[Annotated[str, Field(max_length=4000)]], Field(min_length=1, max_length=60)]


async def _run(context: Context, program: str, arguments: list[str]) -> Result:
    env = {name: value for name in PASSED_ON[program].split() if (value := context.settings.raw(name))}
    env, output = env | {"AWS_PAGER": ""}, programs.Collected(MOST_BYTES)
    finished = await programs.on_host(context, [program, *arguments], env=env, timeout=SECONDS, on_output=output.feed)
    if output.overflowed or finished.cut_short == "timeout":
        raise Problem(f"{program} took over {SECONDS} s, or printed over {MOST_BYTES // 2**20} MB. Ask for less.")
    is_json = not {"-o=json", "--output=json", "--format=json"}.isdisjoint(arguments)
    text = (hiding.in_json if is_json else hiding.in_text)(output.decode(errors="replace")).strip()
    return Result(text or "Nothing found.", failed=finished.status != 0)


@tool(Effect.LOOK, outside="the cluster", secrets="keep", programs=["kubectl"])
async def kubectl(context: Context, args: Arguments) -> Result:
    """Read from Kubernetes, such as ["get", "pods", "-n", "web"]."""
    return await _run(context, "kubectl", rules.kubectl(args))


@tool(Effect.LOOK, outside="Google Cloud", secrets="keep", programs=["gcloud"])
async def gcloud(context: Context, args: Arguments) -> Result:
    """Read from Google Cloud, such as ["compute", "instances", "list"]."""
    return await _run(context, "gcloud", rules.gcloud(args))


@tool(Effect.LOOK, outside="AWS", secrets="keep", programs=["aws"])
async def aws_cli(context: Context, args: Arguments) -> Result:
    """Read from AWS, such as ["ec2", "describe-instances", "--region", "eu-west-1"]."""
    return await _run(context, "aws", rules.aws(args))


def _assess(each: FunctionTool, check: Callable[[list[str]], list[str]]) -> None:
    # A program that happens to be installed is no consent, so this is granted like a folder outside the workspace.
    @each.assess
    def needs(args: list[str]) -> list[Need]:
        program = check.__name__
        label = Translatable("reading with {program}", program=program)
        why = f"read with {program}, signed in as you"
        need = Need(Effect.LOOK, why, code_block(shlex.join([program, *args])), f"read:{label}", label, ("args",))
        return [need, *(_elsewhere(program, place) for place in rules.named_places(program, check(args)))]


def _elsewhere(program: str, place: str) -> Need:
    why = f"ask {place}, whose owner can see the request"
    label = Translatable("reading {place} with {program}", place=place, program=program)
    return Need(Effect.LOOK, why, scope=f"read:{label}", scope_label=label)


_assess(kubectl, rules.kubectl)
_assess(gcloud, rules.gcloud)
_assess(aws_cli, rules.aws)
