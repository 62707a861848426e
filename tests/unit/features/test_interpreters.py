"""Which Python a project's environment is made from."""

import pytest

from bootstrap.facts import Choices, HostFacts, Interpreter, LaptopFacts
from bootstrap.features import python
from bootstrap.features.context import Context
from bootstrap.formats import projects
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers

HOSTS_OWN = "/usr/bin/python3.11"


def base_for(files, **answers):
    given = {"host": "127.0.0.1", "user": "ada", "repo": "/git/thesis"} | answers
    seen = {"/h/thesis": projects.read(files, Choices()).project}
    facts = HostFacts(home="/h", uid=1, pythons=[Interpreter(HOSTS_OWN, (3, 11))], projects=seen)
    context = Context("lab", Answers(loading.load("generic"), {}, given), LaptopFacts(home="/l", system="linux"), facts)
    environment = next(each for each in python.resources(context) if each.id == python.ENVIRONMENT)
    return environment.python.removeprefix("/h/.venvs/").removesuffix("/bin/python")


@pytest.mark.parametrize(
    ("written", "answers", "base"),
    [
        ("^3.9", {}, HOSTS_OWN),
        ("*", {}, HOSTS_OWN),
        (">=3.9,<3.11.3 || >3.11.3,<4", {}, HOSTS_OWN),
        (">= 3.8 < 3.11", {}, ".python3.10"),
        ("~3.8 || 3.9.*", {}, ".python3.9"),
        ("^3.11.4", {}, HOSTS_OWN),
        ("^3.11.4", {"python_version": "3.11.9"}, ".python3.11.9"),
        ("^3.9", {"python_version": "3.11.9"}, HOSTS_OWN),
        ("~3.10.2", {}, ".python3.10"),
        ("3.11.7", {}, ".python3.11.7"),
        ("3.11.7", {"python_version": "3.11"}, ".python3.11.7"),
        ("3.11.7", {"private_python": "no"}, HOSTS_OWN),
    ],
)
def test_poetry_gets_a_python_that_it_accepts(written, answers, base):
    files = {"pyproject.toml": f'[tool.poetry.dependencies]\npython = "{written}"\n', "poetry.lock": "1"}
    assert base_for(files, **answers) == base


def test_a_uv_project_waits_for_no_private_python_where_the_hosts_may_do():
    assert base_for({"pyproject.toml": '[project]\nrequires-python = "==3.11.2"\n', "uv.lock": "1"}) == HOSTS_OWN
