"""What one invocation asks for and what it will do, checked before any job starts."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count, filterfalse, groupby
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field

from robust_sgd.analysis.claims import Part
from robust_sgd.analysis.results import Result
from robust_sgd.common.digests import PACKAGE, content_digest, text_digest
from robust_sgd.common.documents import Frozen, validated
from robust_sgd.common.files import HOME, Workspace
from robust_sgd.common.messages import UserError, nearest
from robust_sgd.reporting.catalogue import PAGES, Catalogue
from robust_sgd.reporting.documentation import pages
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.topics import CLAIMS_RESULT
from robust_sgd.study.config import EVERYTHING, SEARCH
from robust_sgd.study.network_grids import Device
from robust_sgd.study.runs import NO_PICK, Run, TrialSet
from robust_sgd.training.engines import ENGINES
from robust_sgd.training.spec import Spec
from robust_sgd.workflow import resources
from robust_sgd.workflow.devices import usable_gpus


def split_names(value: object) -> list[str]:
    """The names in `a,b`, or in the list that Snakemake makes of `[a, b]`."""
    if isinstance(value, list | tuple):
        return list(map(str, value))
    return re.findall(r"[^\s,]+", str(value))


Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]


class Options(Frozen):
    only: Names = ()
    retrain: Names = ()
    """Results whose expensive runs are trained here even if published. Local records are reused."""
    train_missing: Names = ()
    """Results whose expensive runs are trained only if they lack an up-to-date record."""
    experiments: Path | None = None
    device: Device | None = None
    runs_per_gpu: int = Field(resources.RUNS_PER_GPU, ge=1)
    skip_gpu_runs: bool = False
    python: str = sys.executable
    """The interpreter that runs the jobs."""

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        if unknown := sorted(set(config) - set(cls.model_fields)):
            known = ", ".join(cls.model_fields)
            raise UserError(f"--config takes {known}, not {', '.join(unknown)}")
        return validated(cls, {key: value for key, value in config.items() if value}, "option")


class Target(NamedTuple):
    name: str
    title: str
    outputs: list[Path]
    """The files that Snakemake is asked for."""
    shown: list[Path]
    """The files whose paths are printed for the user after a build."""
    experiments: tuple[str, ...] = ()
    """The experiments that `--retrain` would train for this target."""
    reads: tuple[str, ...] = ()
    """The experiments whose records this target shows."""
    shows: Callable[[Spec], bool] = lambda spec: True
    also_writes: tuple[Path, ...] = ()
    """Files that the job writes but Snakemake must not delete beforehand, such as the README."""
    part: Part | None = None

    @property
    def files(self) -> list[Path]:
        return [*self.outputs, *self.also_writes]

    def rests_on(self, run: Run) -> bool:
        return run.experiment in self.experiments and self.shows(run.spec)


def targets_of(catalogue: Catalogue) -> dict[str, Target]:
    workspace, targets = catalogue.workspace, []
    for name, result in catalogue.results.items():
        files = ResultFiles.of(result, workspace)
        outputs = files.tables + files.figures
        searches = (catalogue.evidence[each].search for each in result.experiments)
        first = tuple(search.name for search in searches if search)
        runs = result.experiments + first, result.reads + first, result.shows
        targets.append(Target(name, result.title, outputs, files.shown, *runs, part=result.part))
    for note in catalogue.notes:
        outputs = [note.page, note.verdicts]
        targets.append(Target(note.name, note.title, outputs, [note.page], part="replication"))
    if workspace.is_checkout and not catalogue.config_file:  # elsewhere, a README is the user's
        title, page = "The results that the docs quote", workspace.root / "docs/replication.md"
        marker = workspace.markers / "docs"
        targets.append(Target("docs", title, [marker], [page], also_writes=(*pages(workspace),)))
    if catalogue.has_article:
        article = [workspace.article]
        targets.append(Target("article", "The replication as a paper", article, article))
    report, copy = [catalogue.report], (catalogue.latest_report,) if catalogue.config_file else ()
    targets.append(Target("report", "Everything on one page", report, report, also_writes=copy))
    return {target.name: target for target in targets}


TOPICS = ("table", "mkl", "aprox", "combined", CLAIMS_RESULT.name)
SOURCES = ("Snakefile", "workflow/*/*.*", "notes/*.py", "data/*.yaml", "docs/settings.md")


class Plan:
    def __init__(
        self, workspace: Workspace, options: Options, strict: bool = True, typed: Sequence[str] = ()
    ) -> None:
        """Plan what to build. If `strict`, an unreadable published record is an error.

        `typed` holds the user's `--directory` and `--config-file`, to repeat in suggested commands.
        """
        self.workspace, self.options, self.typed = workspace, options, typed
        self.catalogue = Catalogue(workspace, options.experiments, strict)
        self.evidence = self.catalogue.evidence
        self.targets = targets_of(self.catalogue)
        self.wanted = self.named(options.only) or list(self.targets.values())
        self.retrained = self.named(options.retrain)
        self.to_complete = self.named(options.train_missing)

    def again(self, **changes: Any) -> Self:
        """Plan anew with these options changed, after reading the records from disk again."""
        options = Options.model_validate(self.options.model_dump() | changes)
        return type(self)(self.workspace, options, typed=self.typed)

    def command(self, *words: str) -> str:
        """Format a command to suggest, repeating the user's `--directory` and `--config-file`."""
        return shlex.join(["robust-sgd", *words, *self.typed])

    def named(self, names: Iterable[str]) -> list[Target]:
        asked = [name.lower() for name in names]
        for name in asked:
            if name not in (*self.targets, EVERYTHING):
                near = ", ".join(nearest(name, self.targets)) or "none"
                every = f"For all of them: {self.command('list')}"
                raise UserError(f"{name!r} is not a name. The nearest: {near}. {every}")
        return [each for name, each in self.targets.items() if {name, EVERYTHING} & set(asked)]

    @cached_property
    def needed(self) -> list[Target]:
        """The targets that are asked for, and those that they are made from."""
        names = {each.name for each in self.wanted}
        names |= {name + SEARCH for name in names if self.options.experiments}
        if names & set(PAGES):
            names |= {*self.catalogue.results, *(["article"] if "report" in names else [])}
        if CLAIMS_RESULT.name in names:
            names |= {note.name for note in self.catalogue.notes}
        return [each for name, each in self.targets.items() if name in names]

    @property
    def read_experiments(self) -> list[str]:
        """The experiments whose records the needed targets show."""
        return list(dict.fromkeys(name for each in self.needed for name in each.reads))

    @cached_property
    def sources(self) -> str:
        """Hash the code, templates, config, published records and the paths of local records."""
        files = [file for pattern in SOURCES for file in sorted(HOME.glob(pattern))]
        files += sorted(PACKAGE.rglob("*.py"))
        files += map(self.catalogue.store.published_file, self.catalogue.store.published_names)
        records = (str(self.workspace.relative(each)) for each in self.local_records(self.evidence))
        return text_digest(content_digest(*files), self.catalogue.settings_digest, *records)

    def topics(self) -> dict[str, list[Result]]:
        """Group the results to build by topic. A group shares one job, to save start-up time."""
        groups: dict[str, list[Result]] = {}
        for name, result in self.catalogue.results.items():
            if self.targets[name] in self.needed:
                shared = next(filter(name.startswith, TOPICS), "other")
                groups.setdefault(name if self.options.experiments else shared, []).append(result)
        return groups

    def trial_groups(self) -> list[list[TrialSet]]:
        """Group the convex grids that share a job: an experiment's, or a user's grids each alone.

        Starting a job takes as long as many of our grids do, but a user's may be far larger.
        """
        groups = [each.trial_sets for each in self.evidence.values() if each.trial_sets]
        if self.options.experiments:
            return [[trial_set] for group in groups for trial_set in group]
        return groups

    def finished_records(self) -> list[Path]:
        """The local records of network runs that the tables use."""
        return [run.stored.file for run in self.runs() if run.stored and run.source == "local"]

    def trial_records(self) -> list[Path]:
        names = self.read_experiments
        return [each.path for name in names for each in self.evidence[name].trial_sets]

    def runs(self) -> list[Run]:
        """All network runs in the order of training, which within an experiment is seed by seed."""
        by_experiment = (evidence.runs for evidence in self.evidence.values())
        return [run for runs in by_experiment for run in sorted(runs, key=attrgetter("spec.seed"))]

    def must_train(self, run: Run) -> bool:
        if run.source == "local" or (self.options.skip_gpu_runs and self.is_on_gpu(run)):
            return False
        evidence = self.evidence[run.experiment]
        if run.pick == NO_PICK or evidence.leaves_out(run):
            return False
        if not evidence.experiment.costly or any(each.rests_on(run) for each in self.retrained):
            return True
        return any(each.rests_on(run) for each in self.to_complete) and run.is_missing

    @cached_property
    def to_train(self) -> dict[tuple[Spec, str, str | None], Run]:
        """The runs to train, by spec, engine and lender, so that experiments can share a run."""
        runs: dict[tuple[Spec, str, str | None], Run] = {}
        for run in filter(self.must_train, self.runs()):
            key = run.spec, run.engine, run.lender
            if key not in runs or run.lender == run.experiment:
                runs[key] = run
        return runs

    def local_record(self, run: Run) -> Path | None:
        """The path of the run's local record after this build, or None if it will have none."""
        if run.stored and run.source == "local":
            return run.stored.file
        trained = self.to_train.get((run.spec, run.engine, run.lender))
        if trained and (not run.lender or trained.experiment in (run.experiment, run.lender)):
            return trained.path_in(self.workspace.runs)
        return None

    def local_records(self, experiments: Iterable[str]) -> list[Path]:
        paths: list[Path | None] = []
        for name in experiments:
            paths += map(self.local_record, self.evidence[name].runs)
            paths += (trial_set.path for trial_set in self.evidence[name].trial_sets)
        return list(dict.fromkeys(filter(None, paths)))

    def files(self) -> list[Path]:
        """The files that Snakemake is asked for, besides the markers of `training_jobs`."""
        # Snakemake would not remake a missing record while the tables behind it exist.
        return [path for each in self.needed for path in each.outputs] + self.trial_records()

    @cached_property
    def due(self) -> dict[Path, Run]:
        """The network runs that will train, by the path of the record that each will write."""
        files = set(self.local_records(self.read_experiments))
        runs = {run.path_in(self.workspace.runs): run for run in self.to_train.values()}
        return {path: run for path, run in runs.items() if path in files}

    @property
    def due_searches(self) -> list[str]:
        """The searches on `tune_seeds` that will train, and must end before their picks can."""
        training = {run.experiment for run in self.due.values()}
        searches = (self.evidence[name].search for name in self.read_experiments)
        return [search.name for search in searches if search and search.name in training]

    def kind_of(self, run: Run) -> tuple[str, str, bool]:
        """Return what the runs of one job must have in common."""
        device = self.device_for(run)
        return device, run.engine, resources.shares_a_gpu(run.spec, device)

    @cached_property
    def numbered(self) -> list[tuple[int, Run]]:
        """The due runs, each with a number that stays the same when other runs finish.

        A job is named by a range of these, since a cluster's node plans again before it starts one.
        """
        due = set(map(id, self.due.values()))
        ordered = sorted(self.runs(), key=self.kind_of) if due else []
        return [(number, run) for number, run in enumerate(ordered) if id(run) in due]

    def training_jobs(self, cores: int, gpus: int = 1) -> dict[Path, list[Run]]:
        """Share the due runs out among jobs, and return each job's runs by its marker file."""
        jobs = {}
        for (device, *_), group in groupby(self.numbered, lambda pair: self.kind_of(pair[1])):
            numbers, runs = zip(*group, strict=True)
            workers = cores if device == "cpu" else gpus
            for part in resources.shared_jobs(runs, device, workers, self.options.runs_per_gpu):
                name = f"train-{device}-{numbers[part][0]}-{numbers[part][-1]}"
                # A new file, since an earlier job of this name may have trained other runs.
                markers = (self.workspace.markers / f"{name}.{round}" for round in count(1))
                jobs[next(filterfalse(Path.exists, markers))] = list(runs[part])
        return jobs

    def missing_trials(self) -> dict[Path, float]:
        """The processor time that each missing record of convex trials may take, by its path."""
        sets = (each for name in self.read_experiments for each in self.evidence[name].trial_sets)
        return {each.path: resources.trial_seconds(each.grid) for each in sets if not each.source}

    def expected_seconds(self) -> dict[Path, float]:
        """The time that each missing record is expected to take, by its path."""
        runs = {at: resources.run_seconds(r, self.device_for(r)) for at, r in self.due.items()}
        return runs | self.missing_trials()

    def device_for(self, run: Run) -> str:
        if self.options.device and ENGINES[run.engine].has_devices:
            return self.options.device
        return run.grid.device

    def is_on_gpu(self, run: Run) -> bool:
        return self.device_for(run) != "cpu"

    def needing_a_gpu(self, runs: Iterable[Run]) -> list[str]:
        return list(dict.fromkeys(run.experiment for run in runs if self.is_on_gpu(run)))

    def gpus_for(self, runs: Iterable[Run]) -> int:
        """Count the GPUs that `runs` can use. Raise UserError if one is missing or broken."""
        on_gpu = list(filter(self.is_on_gpu, runs))
        names, devices = self.needing_a_gpu(on_gpu), set(map(self.device_for, on_gpu))
        return usable_gpus(" and ".join(names), devices) if names else 0
