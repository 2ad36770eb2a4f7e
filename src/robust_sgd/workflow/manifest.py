"""The manifest stores, for each file that `reproduce` made, its hash and a hash of all inputs.

If both hashes still match, the audit skips rebuilding the file. If either differs, as after an
edit to the file, `reproduce` rebuilds it.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from robust_sgd.common.digests import content_digest, text_digest
from robust_sgd.common.files import write_atomically
from robust_sgd.workflow.plan import Plan
from robust_sgd.workflow.targets import Target


def file_hash(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16] if file.is_file() else None


class Manifest:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.path = plan, plan.workspace.results / "manifest.json"
        self.read = text_digest(plan.sources, content_digest(*plan.finished_records()))
        self.entries: dict[str, tuple[str, str | None]] = {}
        """For each output's relative path: the hash of the build's inputs, and the file's hash."""
        # A manifest that is missing or damaged vouches for nothing.
        with suppress(OSError, ValueError, AttributeError, TypeError):
            stored = json.loads(self.path.read_bytes())
            self.entries = {name: (read, made) for name, (read, made) in stored.items()}

    def entry(self, file: Path) -> tuple[str, str | None] | None:
        return self.entries.get(str(self.plan.workspace.relative(file)))

    def vouches_for(self, target: Target) -> bool:
        return all(self.entry(file) == (self.read, file_hash(file)) for file in target.files)

    def to_remake(self) -> list[Path]:
        """The outputs whose jobs must run again, even where Snakemake sees no change."""
        notes = {note.name for note in self.plan.catalogue.notes}
        slow = [each.outputs for each in self.plan.needed if each.name in notes]
        slow += [[trials] for trials in self.plan.trial_records()]
        quick = (each for each in self.plan.needed if each.name not in notes)
        # Notes and trials depend on little, and their jobs name all of it. So only an edit counts.
        edited = [files[0] for files in slow if any(map(self.was_edited, files))]
        return edited + [each.outputs[0] for each in quick if not self.vouches_for(each)]

    def was_edited(self, file: Path) -> bool:
        entry = self.entry(file)
        return entry is not None and entry[1] != file_hash(file)

    def vouch_for_all_needed(self) -> None:
        made = [file for each in self.plan.needed for file in each.files]
        for file in made + self.plan.trial_records():
            self.entries[str(self.plan.workspace.relative(file))] = self.read, file_hash(file)
        write_atomically(self.path, json.dumps(self.entries))
