"""When a kubeconfig's login is said to be about to expire."""

import base64
import json
import subprocess
import time

import pytest

from bootstrap.resources.site import expiry


def token(age, left):
    claims = {"iat": time.time() - age * 86400, "exp": time.time() + left * 86400}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"


@pytest.mark.parametrize(
    ("user", "levels"),
    [
        ({"token": token(300, 5)}, [0]),
        ({"token": token(300, -1)}, [1]),
        ({"token": token(300, 60)}, []),
        ({"token": token(0.9, 0.1)}, []),
        ({"token": "opaque"}, []),
        ({"auth-provider": {"config": {"id-token": token(300, 1), "refresh-token": "opaque"}}}, []),
        ({"auth-provider": {"config": {"id-token": token(0, 0.01), "refresh-token": token(27, 3)}}}, [0]),
    ],
)
def test_a_token(user, levels):
    assert [point.level for point in expiry.of_kube_user(user)] == levels


def test_a_client_certificate(tmp_path, monkeypatch):
    making = "openssl req -x509 -newkey ed25519 -nodes -keyout key -subj /CN=ada -days 10"
    made = subprocess.run(making.split(), cwd=tmp_path, capture_output=True, check=True).stdout
    user = {"client-certificate-data": base64.b64encode(made).decode()}
    assert not list(expiry.of_kube_user(user))
    later = expiry.datetime.datetime.now(expiry.datetime.UTC) + expiry.datetime.timedelta(days=9)
    monkeypatch.setattr(expiry, "_now", lambda: later)
    assert [point.id for point in expiry.of_kube_user(user)] == ["certificate"]
