"""A member's account and folders, which still have their earlier name."""

from bootstrap.resources.base import Finding, View, edited
from bootstrap.resources.machine.permanent import Permanent
from bootstrap.resources.machine.share import SHELL
from bootstrap.transport.queries import Ask
from bootstrap.writer import Item
from bootstrap.writer.admin.account_files import grant_path


class Rename(Permanent, frozen=True, kw_only=True, tag="rename"):
    lab: str
    user: str
    formerly: str
    homes: str = ""

    def query(self) -> Ask:
        grant = grant_path(self.lab, self.formerly)
        return SHELL.ask("under_old_name", self.formerly, self.user, self.homes, grant, touches=self.homes or "/home")

    def compare(self, view: View) -> Finding:
        said = view[self.query()].text.split()
        if "old_account" in said and "new_account" in said:
            detail = f"both {self.formerly} and {self.user} have an account here"
            return view.by_hand(detail, "Delete the one that is not used, or empty the roster's column formerly")
        # Without an account, the folder on the share waits until there is one to rename it as.
        if {"old_account", "home", "grant"} & set(said) or {"folder", "new_account"} <= set(said):
            action = f"rename {self.formerly} and their folders to {self.user}, leaving links under the old name"
            return edited(f"{self.user} is still called {self.formerly} here", action)
        return Finding("ok", f"nothing is called {self.formerly} any more")

    def item(self, view: View) -> Item:
        return self.as_item("rename", lab=self.lab, user=self.user, name=self.formerly, share_home=self.homes or None)
