"""check.json -> the files that `nnlv check` writes."""

from xml.etree import ElementTree

from nnlv_ref.guard import wording
from nnlv_ref.guard.wording import Result
from nnlv_ref.report.pages import render
from nnlv_ref.support.files import to_json
from nnlv_ref.support.messages import visible

# JUnit's schema, as Jenkins reads it, allows `skipped` on each suite but not on the whole.
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error"}


def files(result: Result) -> dict[str, str]:
    """Each file's text, by name. failures.txt is ready to be used as a list of known failures."""
    failing = [
        case for outcome in result["operations"].values() for case in outcome["cases"] if "known" in case
    ]
    return {
        "check.json": to_json(result),
        "check.html": render("check.html", result=result, text=wording),
        "junit.xml": _junit(result),
        "failures.txt": "".join(f"{case['id']}\n" for case in failing),
    }


def _junit(result: Result) -> str:
    """A suite for each operation, and one for the run. Known failures and declined cases count as skipped."""
    root = ElementTree.Element("testsuites", name="nnlv check")

    def add(suite: ElementTree.Element, name: str, tag: str | None, message: str, details: str = "") -> None:
        test = ElementTree.SubElement(suite, "testcase", classname=f"nnlv.{suite.get('name')}", name=name)
        if tag:
            ElementTree.SubElement(test, tag, message=message).text = details

    for op, outcome in result["operations"].items():
        suite = ElementTree.SubElement(root, "testsuite", name=op)
        for case in outcome["cases"]:
            if "known" not in case:
                add(suite, case["id"], "skipped" if case["status"] == "unsupported" else None, "declined")
            elif case["known"]:
                add(suite, case["id"], "skipped", f"known failure: {case['message']}")
            else:
                lines = [*(outcome["faults"][name] for name in case["faults"]), f"replay: {case['replay']}"]
                if case["id"] == outcome["example"]["id"]:
                    lines = list(wording.failure(op, outcome))
                tag = "failure" if case["status"] == "failed" else "error"
                add(suite, case["id"], tag, case["message"], "\n".join(lines))
    suite = ElementTree.SubElement(root, "testsuite", name="run")
    add(suite, "run", "failure" if result["problems"] else None, " ".join(result["problems"]))
    ElementTree.SubElement(suite, "system-out").text = "\n".join(wording.closing(result))

    for element in (root, *root):
        counted = _COUNTED if element is root else _COUNTED | {"skipped": "skipped"}
        element.attrib |= {key: str(len(list(element.iter(tag)))) for key, tag in counted.items()}
    ElementTree.indent(root)
    text = visible(ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
