import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from skills.cloud import hiding, rules

ALLOWED = """kubectl get pods,services -A -o wide; kubectl logs secret-manager-1 --tail 50 -p;
    kubectl describe pod/token-service; gcloud compute instances describe web --zone europe-west1-b;
    gcloud logging read severity>=ERROR --limit=5; gcloud secrets list; aws s3 ls s3://bucket/a/ --recursive;
    aws ec2 describe-instances --region eu-west-1 --filters Name=tag:a,Values=b; aws secretsmanager list-secrets"""
REFUSED = """kubectl delete pod a; kubectl -n get delete pod a; kubectl config view; kubectl get pods,Secrets;
    kubectl get pod/a secret/b; kubectl get -n a secrets.v1.; kubectl get --raw /api; kubectl get -f a;
    kubectl get pods --server=x; kubectl get pods -As x; kubectl get pods --as a; kubectl get pods --context a;
    kubectl get pods -o go-template-file=a; kubectl get pods -o yaml; kubectl get pods -- a;
    gcloud compute instances delete list; gcloud auth print-access-token; gcloud secrets versions access 1;
    gcloud container clusters get-credentials a; gcloud projects list --account a; gcloud projects list --log-http;
    gcloud projects list --flags-file=a; gcloud run services list --region a.example/;
    gcloud compute instances describe https://a.example/b; aws ec2 terminate-instances; aws configure list;
    aws secretsmanager get-secret-value; aws ecr get-login-password; aws sts assume-role; aws s3 cp a b;
    aws iam list-virtual-mfa-devices; aws ec2 describe-import-image-tasks;
    aws ec2 describe-vpn-connections; aws ec2 describe-vpcs --endp x; aws ec2 describe-vpcs --prof=a;
    aws ec2 describe-vpcs --filters file://a; aws ec2 describe-vpcs --filters Name@=fileb://a;
    aws ec2 describe-vpcs --region a.example; aws ec2 describe-vpcs --debug; aws lambda list-functions --query a"""


def check(command):
    program, *arguments = command.split()
    return getattr(rules, program)(arguments)


def test_reading_is_allowed_and_the_rest_is_not():
    for command in ALLOWED.split(";"):
        assert check(command)[0] == command.split()[1]
    for command in REFUSED.split(";"):
        with pytest.raises(Problem):
            pytest.fail(f"Allowed: {check(command)}")


@given(st.lists(st.sampled_from(["get", "pods", "-n", "-A", "--as", "--server=x", "-l", "--", "-", "", "delete"])))
def test_no_order_of_words_adds_a_flag(arguments):
    try:
        verb, *rest = rules.kubectl(["get", *arguments])
    except Problem:
        return
    assert verb == "get" and all(word.startswith(("-n=", "-l=", "-A")) for word in rest if word.startswith("-"))


def test_passwords_inside_descriptions_are_hidden():
    described = {
        "Functions": [{"Name": "kept", "Environment": {"Variables": {"A": "leak"}}}],
        "metadata": {"items": [{"key": "startup-script", "value": "leak"}]},
        "masterAuth": {"clientKey": "leak"},
        "NextToken": "kept",
    }
    shown = hiding.in_json(f"WARNING: old\n{json.dumps(described, indent=1)}\n")
    assert "leak" not in shown and shown.count("kept") == 2
    with pytest.raises(Problem):
        hiding.in_json('{\n "env": "leak",\nWARNING\n}')
    text = "  web:\n    Environment:\n      A:  leak\n          leak\n    Mounts: none\n"
    assert hiding.in_text(text) == "  web:\n    Environment: [hidden]\n    Mounts: none\n"


@pytest.mark.parametrize(
    ("command", "places"),
    [
        ("aws s3 ls s3://theirs/private-words --region eu-west-1", ["theirs"]),
        ("aws s3 ls", []),
        ("aws s3api list-objects --buck theirs --prefix words", ["theirs"]),
        ("aws sns list-tags-for-resource --resource-arn arn:aws:sns:eu-west-1:123456789012:words", ["123456789012"]),
        ("aws ec2 describe-instances --region eu-west-1", []),
        ("gcloud compute instances list --project theirs --filter words", ["theirs"]),
        ("gcloud storage objects list gs://theirs/words", ["gs://theirs"]),
        ("gcloud pubsub topics describe projects/theirs/topics/words", ["projects/theirs"]),
        ("gcloud projects describe theirs", ["theirs"]),
        ("kubectl get pods", []),
    ],
)
def test_places_that_could_be_anybodys_are_named(command, places):
    program, *arguments = command.split()
    assert rules.named_places(program, getattr(rules, program)(arguments)) == places
