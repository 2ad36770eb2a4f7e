"""A claim is a statement, with the function that finds what the records say about it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Finding
from robust_sgd.analysis.frames import NotInConfig


class Claim(NamedTuple):
    id: str
    source: str
    statement: str
    needs: tuple[str, ...]
    """The experiments whose evidence `examine` takes."""
    examine: Callable[..., Finding]
    partial: bool = False
    """Whether it is examined on the runs that have finished, without waiting for the rest."""

    def finding(self, evidence: Mapping[str, Evidence]) -> Finding:
        for name in self.needs:
            found = [job.source for job in evidence[name].jobs] if name in evidence else [None]
            if not (any(found) if self.partial else all(found)):
                return Finding(remark=f"It needs {'' if self.partial else 'all '}runs of {name}.")
        try:
            finding = self.examine(*(evidence[name].finished() for name in self.needs))
        except NotInConfig as absent:
            lack = "No run has finished" if self.partial else "The config has no runs"
            return Finding(remark=f"{lack} with {absent}.")
        if not finding.cases:
            return Finding(remark="The runs give no case for it.")
        runs = (run for name in self.needs for run in evidence[name].runs)
        if outdated := dict.fromkeys(run.label for run in runs if run.is_outdated):
            note = f"The runs of {', '.join(outdated)} come from an earlier definition."
            return replace(finding, remark=f"{finding.remark} {note}".strip())
        return finding


def claim(
    id: str, source: str, statement: str, *needs: str, partial: bool = False
) -> Callable[[Callable[..., Finding]], Claim]:
    """A decorator that makes a claim of the function that examines it."""
    return lambda examine: Claim(id, source, statement, needs, examine, partial)
