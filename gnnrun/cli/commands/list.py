"""`gnnrun list [GROUP]`: the options that each group has."""

from argparse import Namespace

from gnnrun.compose.catalog import GROUPS, Catalog, description_of
from gnnrun.errors import GnnrunError, suggest
from gnnrun.report.console import cell, new_table, open_console, say


def run(arguments: Namespace) -> int:
    catalog = Catalog(arguments.config_dir)
    console = open_console()
    groups = (*GROUPS, "table")
    for group in arguments.words or groups:
        if group not in groups:
            raise GnnrunError(f"There is no group {group}. {suggest(group, groups)}")
        say(console, "gnnrun reproduce NAME" if group == "table" else f"{group}=", "bold")
        table = new_table(["", ""], text_columns=2)
        for name, path in catalog.options(group).items():
            table.add_row(cell(f"  {name}", "cyan"), cell(description_of(path)))
        console.print(table)
        say(console)
    return 0
