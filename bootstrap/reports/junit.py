"""Results as JUnit XML: drift is a failure, unknown an error, and waiting is skipped."""

from xml.etree import ElementTree

from bootstrap.formats.diffs import printable
from bootstrap.resources.base import Point
from bootstrap.results import Report, Result

_TAGS = {"drift": "failure", "unknown": "error", "waiting": "skipped", "skipped": "skipped"}


def render(reports: list[Report]) -> str:
    suites = ElementTree.Element("testsuites", name="labstrap")
    for report in reports:
        suite = ElementTree.SubElement(suites, "testsuite", name=report.setup)
        for result in report.results:
            suite.append(_case(report, result, result))
            suite.extend([_case(report, result, point) for point in result.points])
        suite.set("tests", str(len(suite)))
        for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(suites, encoding="unicode")}'


def _case(report: Report, result: Result, subject: Result | Point) -> ElementTree.Element:
    """Make the test case of a result, or of one of its points."""
    where = f"{report.setup}.{result.host or 'laptop'}"
    case = ElementTree.Element("testcase", classname=where, name=_text(subject.id))
    if subject is result and result.seconds is not None:
        case.set("time", str(result.seconds))
    fails = report.is_strict and subject.status == "warning" and not subject.accepted
    message, next_step = f"{subject.status}: {subject.detail}", subject.next or result.next
    if tag := "failure" if fails else _TAGS.get(subject.status):
        outcome = ElementTree.SubElement(case, tag, message=_text(message))
        outcome.text = _text("\n".join(filter(None, [result.path, next_step])))
    elif subject.status == "warning":
        rest = f"accepted: {subject.accepted}" if subject.accepted else next_step
        ElementTree.SubElement(case, "system-out").text = _text(f"{message}\n{rest}")
    return case


def _text(text: str) -> str:
    """Without the characters that XML cannot carry."""
    return printable(text).replace("\ufffe", "?").replace("\uffff", "?")
