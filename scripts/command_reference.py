"""Write docs/commands.md from the commands' own help."""

from pathlib import Path

import typer.main

from stressorkit.cli.main import app

PAGE = Path(__file__).resolve().parents[1] / "docs/commands.md"


def sections(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=118, max_content_width=118)
    if not hasattr(command, "commands"):
        yield f"## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from sections(child, child_name, context)


def reference():
    header = "# Commands\n\nGenerated from `--help` by `scripts/command_reference.py`.\n"
    return "\n".join([header, *sections(typer.main.get_command(app), "stressorkit")])


if __name__ == "__main__":
    PAGE.write_bytes(reference().encode())
