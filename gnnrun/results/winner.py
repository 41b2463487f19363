"""The job of a sweep that validation prefers."""

from pathlib import Path

from gnnrun.config.metrics import as_gain
from gnnrun.errors import GnnrunError
from gnnrun.results import folders, identity


def winner_of(folder: Path) -> Path:
    """For a sweep, the folder of its best complete job. Any other folder is its own winner."""
    if not (folder / folders.SWEEP).exists():
        return folder
    results = [folders.read_result(job) for job in folders.find_jobs([folder])]
    scored = [each for each in results if each.complete and f"val_{each.metric}" in each.summary]
    if not scored:
        raise GnnrunError(
            f"No job of {folder} has a validation score. Name one of its subfolders, or finish it "
            f"with: {folders.resume_command(folder)}"
        )
    if len({(identity.benchmark_key(each), each.metric) for each in scored}) > 1:
        raise GnnrunError(
            f"{folder} holds experiments on several datasets, splits or metrics, so none is the "
            f"best. Name one, such as {scored[0].folder}."
        )
    score = f"val_{scored[0].metric}"
    return Path(max(scored, key=lambda each: as_gain(score, each.summary[score].mean)).folder)
