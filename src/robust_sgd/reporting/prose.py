"""Fill a writer's prose with numbers from `facts.json`.

A template gets at a number only by naming the verdict that its sentence was written for:

    {% call passage() %}
    {% set gain = case("confirm-directed", "for") %}
    MKL-SGD gains {{ gain.effect() }} points.
    {% endcall %}

If the records now give another verdict, the passage is marked as outdated.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from robust_sgd.analysis.claims import OUTCOMES
from robust_sgd.common.digests import text_digest
from robust_sgd.common.files import Workspace
from robust_sgd.common.messages import UserError
from robust_sgd.reporting import templates
from robust_sgd.reporting.topics import Facts, measure_words, verdict_on

Link = Callable[[str, str], str]
"""A function from a number's text and its evidence's HTML anchor to the text or link to show."""


def read_facts(workspace: Workspace) -> dict[str, Facts]:
    return dict(json.loads(workspace.facts.read_bytes()))


def case_anchor(id: str, case: Facts) -> str:
    return f"case-{id}-{text_digest(case['name'])[:4]}"


@dataclass
class Quote:
    """Formats one case's numbers for a template. Each number is "?" if the runs are missing."""

    id: str
    case: Facts | None
    prose: "Prose"

    def shown(self, text: Callable[[Facts], str]) -> str:
        if not self.case:
            return "?"
        marked = templates.age(self.case["groups"]).strip() + (text(self.case) or "?")
        return self.prose.quote(self.id, marked, case_anchor(self.id, self.case))

    def ours(self, decimals: int = 1, group: int = 0) -> str:
        return self.shown(lambda case: templates.number(case["groups"][group]["mean"], decimals))

    def theirs(self, decimals: int = 1) -> str:
        return self.ours(decimals, group=1)

    def effect(self, decimals: int = 1) -> str:
        return self.shown(lambda case: templates.number(case["effect"], decimals))

    def interval(self, decimals: int = 1) -> str:
        return self.shown(lambda case: templates.interval(case, decimals))

    def seeds(self) -> str:
        return self.shown(lambda case: str(case["seeds"]))


@dataclass
class Prose:
    facts: dict[str, Facts]
    link: Link = lambda text, anchor: text
    outdated: list[tuple[str, str]] = field(default_factory=list)
    """A (template name, message) pair for each verdict that is not what a template assumes."""
    template: str = ""
    is_in_passage: bool = False
    cite: Callable[[list[str]], str] = lambda ids: ""
    """A function from the ids of the claims whose numbers a passage quotes to a note at its end."""
    quoted: list[str] = field(default_factory=list)

    def render(self, template: str, **values: Any) -> str:
        self.template = template
        lookups: dict[str, Any] = {"passage": self.passage, "claim": self.claim, "case": self.case}
        facts = {"claims": self.facts, "measures": measure_words()}
        lookups |= {"verdict": self.verdict, "link": self.link, "case_anchor": case_anchor}
        return templates.render(template, **facts, **lookups, **values)

    def passage(self, caller: Callable[[], str]) -> str:
        self.is_in_passage, before = True, len(self.outdated)
        self.quoted.clear()
        text, self.is_in_passage = caller().strip(), False
        text += self.cite(list(dict.fromkeys(self.quoted))) if self.quoted else ""
        changes = "; ".join(change for _, change in self.outdated[before:])
        return text + f" (OUTDATED: since this was written, {changes}.)" * bool(changes) + "\n"

    def facts_of(self, id: str) -> Facts:
        if not self.is_in_passage:
            raise UserError(f"{self.template} looks up {id} outside a passage.")
        if id not in self.facts:
            raise UserError(f"{self.template} looks up {id}, but no claim has that id.")
        return self.facts[id]

    def expect(self, what: str, written_for: str, found: str) -> None:
        if found != written_for:
            self.outdated.append((self.template, f"{what} went from “{written_for}” to “{found}”"))

    def claim(self, id: str, verdict: str) -> dict[str, "Count"]:
        """Return how many of a claim's cases are "for", "against" and "undecided", and "all".

        `verdict` is what the template's text assumes. A mismatch marks the passage as outdated.
        """
        facts = self.facts_of(id)
        self.expect(id, verdict, facts["verdict"])
        outcomes = [case["outcome"] for case in facts["cases"]]
        counts = {each: outcomes.count(each) for each in OUTCOMES} | {"all": len(outcomes)}
        return {key: Count(self, id, count) for key, count in counts.items()}

    def verdict(self, written_for: str, *results: str) -> str:
        """Return the verdict on these tables or figures of the sources, such as "reproduced"."""
        self.expect(" and ".join(results), written_for, found := verdict_on(results, self.facts))
        return found

    def case(self, id: str, outcome: str, name: str | None = None) -> Quote:
        """Return the numbers of the case `name` of a claim. Omit `name` if there is only one case.

        `outcome` is what the template's text assumes. A mismatch marks the passage as outdated.
        """
        cases = self.facts_of(id)["cases"]
        found = [case for case in cases if name in (None, case["name"])]
        if cases and len(found) != 1:
            names = "; ".join(case["name"] for case in cases)
            raise UserError(f"{self.template} looks up the case {name!r} of {id}. It has {names}.")
        now = found[0]["outcome"] if found else "not tested"
        self.expect(f"{id} ({name})" if name else id, outcome, now)
        return Quote(id, found[0] if found else None, self)

    def quote(self, id: str, text: str, anchor: str) -> str:
        self.quoted.append(id)
        return self.link(text, anchor)


class Count(NamedTuple):
    """A number of a claim's cases, which counts as quoted once it is printed."""

    prose: Prose
    id: str
    number: int

    def __str__(self) -> str:
        return self.prose.quote(self.id, str(self.number), f"claim-{self.id}")
