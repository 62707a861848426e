"""Fetching the site's kubeconfig. A setup pins its entries, without any credentials."""

import base64
import json
import os

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.formats import kubeconfig
from bootstrap.profiles import sources
from bootstrap.state.store import Setup

_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key")


def fetch(setup: Setup, notes: list[str]) -> str:
    """Pins the entries, and returns them whole, as JSON. If they cannot be read just now, the pinned ones stay."""
    answers = setup.answers()
    source = "" if answers.has_kubectl_on_host else answers.text("kubeconfig")
    if setup.kube_entries_from != source:
        setup.kube_entries, setup.kube_entries_from = "", source
    if not source:
        return ""
    try:
        config = kubeconfig.parse(sources.read(_expanded(source)))
        # The source may be the member's own file, whose current context changes as they work.
        earlier = json.loads(setup.kube_entries)["contexts"]["name"] if setup.kube_entries else ""
        is_kept = kubeconfig.find(config, "contexts", earlier)
        entries = kubeconfig.site_entries(config, answers.text("kube_context") or (earlier if is_kept else ""))
    except ValueError as error:
        raise Refusal(f"kubeconfig: {source}: {error}", next_step="Name the file that the site publishes.") from None
    except sources.Unavailable as error:
        if not setup.kube_entries and not sources.is_url(source):
            error.next_step = "Get the cluster's kubeconfig from your lab, and name it with --set kubeconfig=FILE."
            raise
        fallback = ", so its saved copy is used" if setup.kube_entries else ""
        notes.append(f"The kubeconfig cannot be read now{fallback}: {error}")
        return ""
    for section, body in kubeconfig.SECTIONS.items():
        fields = entries[section].get(body) or {}
        # A file beside the source would not be found from the user's kubeconfig.
        for key in (key for key in _FILE_KEYS if key in fields and not sources.is_url(source)):
            content = sources.read(os.path.join(os.path.dirname(_expanded(source)), str(fields.pop(key))))
            fields[f"{key}-data"] = base64.b64encode(content).decode()
    setup.kube_entries = json.dumps(kubeconfig.without_secrets(entries), default=str)
    return json.dumps(entries, default=str)


def _expanded(source: str) -> str:
    return source if sources.is_url(source) else locations.expand(source, locations.home())
