"""The manifest stores, for each file that `reproduce` made, its hash and a hash of all inputs.

If both hashes still match, the audit skips rebuilding the file. If either differs, as after an
edit to the file, `reproduce` rebuilds it.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from robust_sgd.common.digests import content_digest, text_digest
from robust_sgd.common.files import write_atomically
from robust_sgd.inputs.reads import current_hash
from robust_sgd.workflow.plan import Plan, Target


class Manifest:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.path = plan, plan.workspace.results / "manifest.json"
        self.read = text_digest(plan.sources, content_digest(*plan.finished_records()))
        self.notes = {note.name for note in plan.catalogue.notes}
        self.entries: dict[str, tuple[str, str | None]] = {}
        """For each output's relative path: the hash of the build's inputs, and the file's hash."""
        # A manifest that is missing or damaged vouches for nothing.
        with suppress(OSError, ValueError, AttributeError, TypeError):
            stored = json.loads(self.path.read_bytes())
            self.entries = {name: (read, made) for name, (read, made) in stored.items()}

    def entry(self, file: Path) -> tuple[str, str | None] | None:
        return self.entries.get(str(self.plan.workspace.relative(file)))

    def vouches_for(self, target: Target) -> bool:
        return all(self.entry(file) == (self.read, current_hash(file)) for file in target.files)

    def vouches_for_all(self) -> bool:
        """Whether nothing is left to compute, so that Snakemake need not be started."""
        is_due = self.plan.due or self.plan.missing_trials() or self.to_remake
        notes = (each for each in self.plan.needed if each.name in self.notes)
        return not is_due and all(map(self.vouches_for, notes))

    def slow_outputs(self) -> list[list[Path]]:
        """The outputs of each note and set of trials. Snakemake knows all that they depend on."""
        notes = [each.outputs for each in self.plan.needed if each.name in self.notes]
        return notes + [[trials] for trials in self.plan.trial_records()]

    @cached_property
    def to_remake(self) -> list[Path]:
        """The outputs whose jobs must run again, even where Snakemake sees no change."""
        unknown = [files[0] for files in self.slow_outputs() if any(map(self.is_unknown, files))]
        quick = (each for each in self.plan.needed if each.name not in self.notes)
        return unknown + [each.outputs[0] for each in quick if not self.vouches_for(each)]

    def is_unknown(self, file: Path) -> bool:
        """Whether the file is there, but is not what `reproduce` computed."""
        return file.exists() and (self.entry(file) or (None, None))[1] != current_hash(file)

    def vouch_for(self, files: Iterable[Path]) -> None:
        for file in files:
            self.entries[str(self.plan.workspace.relative(file))] = self.read, current_hash(file)
        write_atomically(self.path, json.dumps(self.entries))
