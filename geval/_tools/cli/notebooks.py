"""`geval notebooks`."""

from pathlib import Path

import click

from geval._tools.book import sources


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def notebooks(folder: Path) -> None:
    """Copy the chapters and the students' assignments to DIR.

    The manual, which they refer to, goes to DIR/book. A file that is already there is never
    touched, so the command is safe to repeat.
    """
    folder = folder.expanduser()
    n_copied, kept = 0, []
    for name, source in sources.notebooks().items():
        target, content = folder / name, source.read_bytes()
        if _write_new(target, content):
            n_copied += 1
        elif not (target.is_file() and target.read_bytes() == content):
            kept.append(name)
    # In the sources, the manual lies beside the notebooks' folder and not in it.
    for page in (sources.root() / "book").glob("*.md"):
        _write_new(folder / "book" / page.name, page.read_bytes().replace(b"../notebooks/", b"../"))
    click.echo(f"Copied {n_copied} of {len(sources.notebooks())} notebooks to {folder}")
    if kept:
        click.echo("Kept your version of these. For a fresh copy, rename yours and run this again:")
        click.echo("\n".join(f"  {name}" for name in kept))


def _write_new(target: Path, content: bytes) -> bool:
    """Create a whole file or none, and return False if the name is taken."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with target.open("xb") as file:
            try:
                file.write(content)
                file.flush()
            except BaseException:
                target.unlink()  # a later run would take half a file for someone's work
                raise
    except FileExistsError:
        return False
    return True
