"""`geval study list` and `geval study run`."""

from pathlib import Path

import click

from geval.studies import PROFILES, RESUME, find, make_plan, names, run_into


@click.group()
def study() -> None:
    """List and run the simulation studies."""


@study.command("list")
def list_studies() -> None:
    """List the studies, with the columns and values of their settings."""
    for design in map(find, names()):
        click.echo(f"{click.style(design.name, bold=True)}: {design.description}")
        click.echo(f"  {len(design.settings)} settings, {design.repetitions} data sets each")
        for column in design.columns:
            click.echo(f"    {column} = {', '.join(map(str, design.levels(column)))}")


@study.command("run")
@click.argument("name")
@click.option(
    "--profile",
    type=click.Choice(PROFILES),
    default="quick",
    show_default=True,
    help="A few repetitions of the cheaper settings, or the whole design.",
)
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Keep only such settings. Repeat it for more columns, or more values of one.",
)
@click.option("--repetitions", type=click.IntRange(min=1), help="Data sets for each setting.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The shipped results use 0.")
@click.option("--jobs", type=int, help="Worker processes. By default, one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--no-shortcuts", is_flag=True, help="Grow all 500 trees of every forest.")
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="The folder for the results."
)
def run_study(
    name: str,
    profile: str,
    where: tuple[str, ...],
    repetitions: int | None,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
    no_shortcuts: bool,
    out: Path,
) -> None:
    """Run the study NAME, or the STUDY in the file NAME.py.

    After an interruption, the same command resumes the run.
    """
    if jobs == 0:
        raise click.BadParameter("use 1 or more, or -1 for one per core.", param_hint="--jobs")
    plan = make_plan(
        name,
        profile=profile,
        where=_parse_where(where),
        repetitions=repetitions,
        seed=seed,
        shortcuts=not no_shortcuts,
    )
    if jobs is None and scheduler is None:
        jobs = -1
    try:
        run_into(out, plan, n_jobs=jobs, scheduler=scheduler, progress=True)
    except KeyboardInterrupt:
        click.echo(f"Interrupted. {RESUME}", err=True)
        raise SystemExit(130) from None
    except OSError as error:
        if not hasattr(error, "__notes__"):  # an error from the study's own code is explained
            error.add_note(f"{RESUME} First make sure that '{out}' is writable and has room.")
        raise
    click.echo(f"The results are in '{out}'. Read them with geval.studies.load.")


def _parse_where(conditions: tuple[str, ...]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for condition in conditions:
        column, equals, values = condition.partition("=")
        if not equals:
            raise click.BadParameter(
                f"{condition!r} has no '='. Write COLUMN=VALUE; `geval study list` shows both.",
                param_hint="--where",
            )
        where.setdefault(column.strip(), []).extend(value.strip() for value in values.split(","))
    return where
