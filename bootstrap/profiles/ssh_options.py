"""Which of ssh's options a profile may put into the Host entry."""

import re

from bootstrap.errors import did_you_mean

# They mean the same to Windows's ssh, since they name no file and no program.
PORTABLE = """AddressFamily ChallengeResponseAuthentication Ciphers Compression ConnectionAttempts ConnectTimeout
DynamicForward ExitOnForwardFailure ForwardAgent ForwardX11 ForwardX11Timeout ForwardX11Trusted GSSAPIAuthentication
GSSAPIDelegateCredentials HostKeyAlgorithms IdentitiesOnly IPQoS KbdInteractiveAuthentication KexAlgorithms LocalForward
LogLevel MACs NumberOfPasswordPrompts PasswordAuthentication PreferredAuthentications PubkeyAcceptedAlgorithms
PubkeyAcceptedKeyTypes PubkeyAuthentication RekeyLimit RemoteForward RequestTTY SendEnv ServerAliveCountMax
ServerAliveInterval SetEnv TCPKeepAlive""".split()  # noqa: SIM905
# Each starts a program, or loads one into ssh.
COMMANDS = ["ProxyCommand", "LocalCommand", "RemoteCommand", "PKCS11Provider", "SecurityKeyProvider", "XAuthLocation"]
_OTHERS = ["AddKeysToAgent", "CertificateFile", "PermitLocalCommand", "StrictHostKeyChecking"]
_ALLOWED = {name.lower(): name for name in (*PORTABLE, *COMMANDS, *_OTHERS)}
_ABOUT_HOST_KEYS = """CASignatureAlgorithms CanonicalDomains CanonicalizeHostname CheckHostIP GSSAPIKeyExchange
GlobalKnownHostsFile HostKeyAlias KnownHostsCommand NoHostAuthenticationForLocalhost RequiredRSASize RevokedHostKeys
UpdateHostKeys UserKnownHostsFile VerifyHostKeyDNS""".lower().split()
_ANSWERS = {"hostname": "host", "user": "user", "port": "port", "proxyjump": "jump", "identityfile": "key"}
_ANSWERS |= dict.fromkeys(("controlmaster", "controlpath", "controlpersist"), "persist")


def spelled(name: str) -> str:
    return _ALLOWED[name.lower()]


def objection(name: str, value: str) -> str:
    """Empty if the option is allowed."""
    name, word = name.lower(), value.strip().lower()
    is_lax = name == "stricthostkeychecking" and word not in ("yes", "ask")
    takes_sha1 = name == "hostkeyalgorithms" and word[:1] != "-" and re.search(r"ssh-(rsa|dss)|[*?]", word)
    if name in _ABOUT_HOST_KEYS or is_lax or takes_sha1:
        return "this could weaken the check of the host's key. To spare members the question, list it under host_keys"
    if name in _ANSWERS:
        return f"labstrap sets this itself; use the answer {_ANSWERS[name]}"
    if name not in _ALLOWED:
        nearest = did_you_mean(name, [*_ALLOWED])
        return f"a profile cannot set this option. {nearest if nearest.startswith('Did') else ''}".strip()
    return "" if re.fullmatch(r"[^\x00-\x1f\x7f]+", value.strip()) else "it needs a value, on one line"
