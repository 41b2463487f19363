"""Training the stored jobs of a folder again in a new one, from their resolved settings."""

import copy
import shutil
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

from msgspec.structs import replace

from gnnrun.compose.planning import versions
from gnnrun.errors import GnnrunError
from gnnrun.execution.precedents import read_alike
from gnnrun.execution.runner import Runner
from gnnrun.execution.workspace import Destination, new_folder
from gnnrun.named_classes import require_trust
from gnnrun.report.entries import group
from gnnrun.report.progress import Display
from gnnrun.results import folders, own_files, sources
from gnnrun.results.agreement import Pair
from gnnrun.results.identity import PLACEMENT_KEYS, code_of
from gnnrun.results.records import FORMAT, Job, Result, Sweep
from gnnrun.results.relocation import data_files, point_to, relocate
from gnnrun.results.reopening import mend_paths
from gnnrun.training.terms import Terms


class Rerun:
    """Nothing is composed again, so later presets and defaults change nothing."""

    def __init__(
        self, original: Path, settings: Mapping[str, str], trusted: bool, display: Display
    ) -> None:
        self.original = original
        self.trusted = trusted
        self.display = display
        results = [folders.read_result(job) for job in folders.find_jobs([original])]
        self.stored = [result for result in results if result.runs]
        if not self.stored:
            raise GnnrunError(
                f"{original} has no finished run to compare with. Finish it with: "
                f"{folders.resume_command(original)}"
            )
        if left_out := len(results) - len(self.stored):
            display.say(f"Left out, as they have no finished run: {left_out} jobs.", "yellow")
        self.jobs = {self._name(result): self._job_of(result) for result in self.stored}
        root = outermost(original)
        relocate(list(self.jobs.values()), settings, [root, root.parent, Path()])

    def run(self, destination: Destination) -> tuple[Path, list[Pair]]:
        with new_folder(destination, self.display) as folder:
            for name, job in self.jobs.items():
                self._copy_inputs(name, job, folder)
            if "." not in self.jobs:
                folders.write_record(folder / folders.SWEEP, Sweep(format=FORMAT, jobs=self.jobs))
            ensembles = [
                name for name in self.jobs if (self.original / name / folders.AUTO).exists()
            ]
            for name in ensembles:
                self._train_members(name, folder)
            for name, job in self.jobs.items():
                folders.write_job(folder / name, job)
            results = self._train({folder / name: job for name, job in self.jobs.items()}, Terms())
        return folder, [Pair(each, results[folder / self._name(each)]) for each in self.stored]

    def _name(self, result: Result) -> str:
        return Path(result.folder).relative_to(self.original).as_posix()

    def _job_of(self, result: Result) -> Job:
        job = copy.deepcopy(Job(**{name: getattr(result, name) for name in Job.__struct_fields__}))
        require_trust(job.config, self.trusted)
        for target in own_files.own_targets(job):
            if target.startswith("__main__."):
                raise GnnrunError(
                    f"{target} was defined in a notebook or a script, so {result.folder} cannot "
                    "import it. Put the class in a module of its own, and train it from there."
                )
        mend_paths(job, Path(result.folder))
        job.seeds = [run.seed for run in result.runs]
        job.code = code_of(result)
        job.versions = versions()
        return job

    def _copy_inputs(self, name: str, job: Job, root: Path) -> None:
        """All that the job's folder holds apart from its results."""
        original, folder = self.original / name, root / name
        folder.mkdir(parents=True, exist_ok=True)
        read_alike(job, folder, job, original)
        own_files.copy_own_files(job, original, folder)
        configs = folder.absolute() / sources.OWN_CONFIGS
        job.config_dirs = [str(configs)] if configs.exists() else []
        for key, path in data_files(job).items():
            if path.is_file() and path.resolve().parent == original.resolve():
                point_to(job, key, shutil.copyfile(path, folder / path.name))

    def _train(self, jobs: Mapping[Path, Job], terms: Terms) -> dict[Path, Result]:
        """A process can import only one version of a module, so the versions take turns."""
        results: dict[Path, Result] = {}
        for same_code in group(jobs, _stored_code).values():
            is_own = self.trusted and _stored_code(same_code[0])
            modules = own_files.stored_modules(same_code[0]) if is_own else nullcontext()
            with modules, Runner(self.display) as runner:
                own_jobs = {folder: jobs[folder] for folder in same_code}
                trained = runner.run(own_jobs, terms=dict.fromkeys(same_code, terms))
            results |= dict(zip(same_code, trained, strict=True))
        return results

    def _train_members(self, name: str, root: Path) -> None:
        """The candidates that a run of `auto` chose. Their weights in the ensemble are kept."""
        ensemble, original, folder = self.jobs[name], self.original / name, root / name
        plan = folders.read_auto(original)
        chosen = [candidate for candidate in plan.candidates if candidate.weight]
        shared = {key: ensemble.config[key] for key in ("dataset", *PLACEMENT_KEYS)}
        plan.base = replace(plan.base, config=plan.base.config | shared)
        plan.base.overrides, plan.base.config_dirs = ensemble.overrides, ensemble.config_dirs
        plan.candidates, plan.importances = [], {}
        plan.notes = ["This is a rerun, in which only the chosen models were trained."]
        folders.write_record(folder / folders.AUTO, plan)

        jobs = {}
        for candidate in chosen:
            if Path(candidate.folder).parts[:-1] != (folders.CANDIDATES,):
                raise folders.Damaged(f"{original / folders.AUTO} is damaged. Restore it.")
            result = folders.read_result(original / candidate.folder)
            jobs[folder / candidate.folder] = job = self._job_of(result)
            job.config = copy.deepcopy(job.config | shared)
            _stop_where_it_stopped(job, result)
            self._copy_inputs(self._name(result), job, root)
        results = self._train(jobs, Terms(is_tested=False))
        for candidate in chosen:
            if score := results[folder / candidate.folder].summary.get(f"val_{ensemble.metric}"):
                plan.candidates.append(replace(candidate, score=score.mean))
        folders.write_record(folder / folders.AUTO, plan)


def destination_for(original: Path, out: str | None) -> Destination:
    """By default beside the original or, if that is part of a sweep, beside the sweep."""
    root = outermost(original)
    if out is None:
        parts = [root.name, *original.resolve().relative_to(root).parts, "rerun"]
        return Destination(root.with_name("-".join(parts)), is_default=True)
    folder = Path(out).expanduser()
    if folder.resolve().is_relative_to(root):
        raise GnnrunError(
            f"{folder} lies in {root}, which a rerun leaves as it is. Choose another out=DIR."
        )
    return Destination(folder, is_default=False)


def outermost(folder: Path) -> Path:
    """The sweep that `folder` is part of, or else that folder."""
    folder = folder.resolve()
    sweeps = [each for each in folder.parents if (each / folders.SWEEP).exists()]
    return sweeps[-1] if sweeps else folder


def _stored_code(folder: Path) -> str:
    """Equal for jobs with the same stored modules, and empty for those without any."""
    tree = folder / sources.OWN_CODE
    files = {path.relative_to(tree).as_posix(): path.read_bytes() for path in tree.rglob("*.py")}
    return sources.fingerprint(files) if files else ""


def _stop_where_it_stopped(job: Job, result: Result) -> None:
    """The clock may have ended a candidate, and this machine has another speed."""
    for run in result.runs:
        if job.config["model"]["name"] == "trees":
            job.config["model"]["rounds"] = run.epochs
        elif run.epochs:
            job.config["trainer"]["epochs"] = run.epochs
