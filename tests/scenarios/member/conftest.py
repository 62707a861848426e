"""A real registry with TLS and accounts, as a fixture."""

import json

import pytest
from support.needs import need
from support.secrets import tls_registry


@pytest.fixture
def given(laptop):
    """Answers for the registry alone."""
    need("docker", "docker-credential-secretservice")
    laptop.env["PATH"] += ":/usr/local/bin"
    with tls_registry(laptop.folder, "ada", "robot$lab+ci") as (address, _):
        source = {
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c"}],
            "users": [{"name": "u"}],
        }
        laptop.profile(json.dumps(source), "site.yaml")
        skipped = "kube,starter,tools.kubectl,tools.runai"
        yield {"registry": address, "lab": "lab", "kubeconfig": "site.yaml", "skip": skipped, "install_tools": "no"}
