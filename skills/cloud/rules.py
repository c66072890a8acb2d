"""Which commands may run. Each function returns the arguments to pass on, or raises `Problem`."""

import re
from collections.abc import Collection

from brain.core.base.errors import Problem

ELSEWHERE = "For anything else, use shell_exec with host=true, which asks the owner."

KUBECTL_VERBS = "get describe logs top events explain api-resources api-versions version".split()
KUBECTL_SWITCHES = "-A --all-namespaces --show-labels --no-headers -p --previous --timestamps --all-containers".split()
KUBECTL_VALUES = """-n --namespace -l --selector --field-selector -o --output -c --container --tail --since --since-time
    --for --types""".split()

# Whole groups are listed because a verb cannot be found otherwise: `instances delete list` deletes a machine.
GCLOUD_GROUPS = """projects, organizations, services, secrets, functions, billing accounts, artifacts repositories,
    compute instances, compute disks, compute snapshots, compute images, compute addresses, compute networks,
    compute networks subnets, compute firewall-rules, compute forwarding-rules, compute zones, compute regions,
    compute machine-types, compute operations, container clusters, container node-pools, run services, run revisions,
    run jobs, app services, app versions, sql instances, sql databases, sql backups, storage buckets, storage objects,
    pubsub topics, pubsub subscriptions, dns managed-zones, dns record-sets, iam roles, iam service-accounts,
    scheduler jobs, logging logs"""
GCLOUD_COMMANDS = [
    ["logging", "read"],
    *([*group.split(), verb] for group in GCLOUD_GROUPS.split(",") for verb in ("list", "describe", "get-iam-policy")),
]
GCLOUD_VALUES = """--project --region --regions --zone --zones --location --cluster --instance --service --filter
    --limit --freshness --order""".split()

AWS_SERVICES = """acm autoscaling cloudformation cloudfront cloudwatch dynamodb ec2 ecr ecs efs eks elasticache
    elb elbv2 events iam kms lambda logs organizations rds route53 s3api secretsmanager sns sqs""".split()
AWS_OTHERS = """s3 ls, sts get-caller-identity, ce get-cost-and-usage, ce get-cost-forecast,
    logs filter-log-events, logs get-log-events, cloudwatch get-metric-data, cloudwatch get-metric-statistics,
    cloudtrail lookup-events"""
AWS_SECRET = re.compile(
    r"vpn|instance-attribute|credential|connection$|virtual-mfa|(bundle|conversion|import-.*)-tasks"
)
# Each operation has flags of its own, so it is the shared ones that are refused.
AWS_SHARED = """--endpoint-url --profile --ca-bundle --no-verify-ssl --no-sign-request --debug --query --output --region
    --cli-input-json --cli-input-yaml --cli-auto-prompt --cli-binary-format --generate-cli-skeleton""".split()
_PLACES = {
    "gcloud": r"--project=(\S+)|(gs://[^/\s]+)|\b((?:projects|organizations|folders|billingAccounts)/[^/\s]+)|@(\S+)"
    r"|^(?:projects|organizations|storage buckets) (?:describe|get-iam-policy) (\S+)",
    # A bucket, whose flag may be cut short, or an account's number, by itself or in an ARN.
    "aws": r"--b(?:u|uc|uck|ucke|ucket)?[ =](\S+)|(?<!\d)(\d{12})(?!\d)",
}


def kubectl(arguments: list[str]) -> list[str]:
    words, flags = _split("kubectl", arguments, KUBECTL_SWITCHES, KUBECTL_VALUES)
    if not words or words[0] not in KUBECTL_VERBS:
        raise Problem(f"kubectl only reads here: {', '.join(KUBECTL_VERBS)}. {ELSEWHERE}")
    kinds = ",".join([*words[1:2], *(word for word in words[2:] if "/" in word)]).split(",")
    if words[0] in ("get", "describe") and any(re.search("secret|token", k.partition("/")[0], re.I) for k in kinds):
        raise Problem("Secrets and tokens are not shown.")
    for flag, _, value in (each.partition("=") for each in flags):
        # A template can read a file, or print a value where it would not be recognised and hidden.
        if flag in ("-o", "--output") and value not in ("wide", "name", "json"):
            raise Problem("The output can be wide, name or json.")
    return [*words, *flags]


def gcloud(arguments: list[str]) -> list[str]:
    words, flags = _split("gcloud", arguments, (), GCLOUD_VALUES)
    command = next((command for command in GCLOUD_COMMANDS if words[: len(command)] == command), None)
    if command is None:
        groups = " ".join(GCLOUD_GROUPS.split())
        raise Problem(
            f"gcloud only reads here: logging read, or list, describe and get-iam-policy of {groups}. {ELSEWHERE}"
        )
    if any("://" in word and not word.startswith("gs://") for word in [*words, *flags]):
        raise Problem("Name a resource by its name, not by an address.")
    # Without --quiet, gcloud offers to enable a missing service. Most lists have a short table, but these print it all.
    table = command[-1] == "list" and command[0] != "storage"
    return [*words, *flags, "--quiet", *(() if table else ("--format=json",))]


def aws(arguments: list[str]) -> list[str]:
    service, operation = (*arguments, "", "")[:2]
    listed = service in AWS_SERVICES and re.fullmatch(r"(describe|list)-[a-z0-9-]+", operation)
    if not listed and [service, operation] not in (each.split() for each in AWS_OTHERS.split(",")):
        allowed = f"describe-… and list-… of {', '.join(AWS_SERVICES)}; and {' '.join(AWS_OTHERS.split())}"
        raise Problem(f"aws only reads here, with the service and operation first: {allowed}. {ELSEWHERE}")
    if AWS_SECRET.search(operation):
        raise Problem(f"{operation} can return credentials, so it is not run.")
    for word, following in zip(arguments[2:], [*arguments[3:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if "://" in word.removeprefix("s3://"):
            raise Problem("A value cannot be an address or a file, since aws would load it.")
        if flag == "--region" and re.fullmatch(r"[a-z0-9-]+", value if equals else following):
            continue
        # aws takes the start of a flag for the whole.
        if word.startswith("-") and (
            not re.fullmatch(r"--[a-z][a-z0-9-]*", flag) or any(name.startswith(flag) for name in AWS_SHARED)
        ):
            raise Problem(f"aws does not take {flag} here. {ELSEWHERE}")
    return arguments if service == "s3" else [*arguments, "--output=json"]


def named_places(program: str, arguments: list[str]) -> list[str]:
    """The buckets, projects and accounts that a command names. These may be anybody's, with logs that they read."""
    line = " ".join(arguments)
    if arguments[:2] == ["s3", "ls"]:
        paths = re.sub(r"--(?:region|page-size|request-payer)[ =]\S+", "", line).split()[2:]
        return [path.removeprefix("s3://").partition("/")[0] for path in paths if not path.startswith("-")]
    found = re.finditer(_PLACES[program], line) if program in _PLACES else ()
    return list(dict.fromkeys(next(filter(None, match.groups())) for match in found))


def _split(
    program: str, arguments: list[str], switches: Collection[str], valued: Collection[str]
) -> tuple[list[str], list[str]]:
    """Plain words, and flags. A flag is joined to its value, so that the program cannot read the two otherwise."""
    words, flags, rest = [], [], iter(arguments)
    for word in rest:
        flag, equals, value = word.partition("=")
        if not word.startswith("-"):
            words.append(word)
        elif word in switches:
            flags.append(word)
        elif flag not in valued:
            raise Problem(f"{program} does not take {flag} here, only {' '.join([*switches, *valued])}. {ELSEWHERE}")
        elif not (value := value if equals else next(rest, "")):
            raise Problem(f"{flag} needs a value.")
        elif re.match("--(project|region|zone|location)", flag) and not re.fullmatch(r"[\w,-]+", value, re.ASCII):
            raise Problem(f"{flag} takes a plain name.")  # it can become part of a host's name
        else:
            flags.append(f"{flag}={value}")
    return words, flags
