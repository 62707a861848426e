"""A login that runs out and that a command of the profile's renews, such as a Kerberos ticket or a grid proxy."""

from bootstrap.resources.base import Finding, View
from bootstrap.resources.command import PATH, Command, SecretSource
from bootstrap.transport.executor import Executor
from bootstrap.transport.login_shell import in_login_shell, keeping_stdin
from bootstrap.transport.queries import Ask
from bootstrap.writer import Outcome

EXPIRED = "login_expired"


class ExpiringLogin(Command, frozen=True, kw_only=True, tag="expiring_login"):
    # What its holder calls it, as in "your Kerberos ticket".
    title: str
    renew: str
    # It succeeds while the login is valid, and gets no terminal to prompt on.
    check: str

    may_prompt = True
    # It leaves nothing to take back.
    derived = True

    @property
    def problem(self) -> str:
        return f"your {self.title} has expired, or you have none yet"

    def query(self) -> Ask:
        is_remote = self.place == "remote"
        return Ask(in_login_shell(self.check) if is_remote else f"{PATH}\n{self.check}", touches=f"the {self.title}")

    def compare(self, view: View) -> Finding:
        if not view[self.query()].status:
            return Finding("ok", f"your {self.title} is valid")
        action = "" if view.only_looks or self.place == "laptop" else f"renew it, with: {self.renew}"
        return Finding("warning", self.problem, f"labstrap login {view.setup}", action=action, fault=EXPIRED)

    def renewing(self) -> str:
        """Write the script that renews it with the person's terminal."""
        return keeping_stdin(self.renew) if self.place == "remote" else f"{PATH}\n{self.renew}"

    def act(self, view: View, executor: Executor, secret: SecretSource) -> Outcome:
        if status := executor.attend(self.renewing()):
            return Outcome(self.id, "failed", f"`{self.renew}` ended with exit code {status}")
        return Outcome(self.id, "changed")
