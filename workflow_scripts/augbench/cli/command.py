"""What holds for every command: no option is dropped unseen, and Ctrl-C says what it left."""

from collections import Counter
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from augbench.common.errors import INTERRUPTED


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        after = args[args.index("--") + 1 :] if "--" in args else []
        rest = super().parse_args(ctx, list(args))
        # The parser would keep the last.
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple:
                names = "/".join([*option.opts, *option.secondary_opts])
                ctx.fail(f"{names} is given {count} times. Give it once.")
        if len(passed := ctx.params.get("snakemake_args") or []) > len(after):
            ctx.fail(f"Unexpected argument {passed[0]!r}. Those for Snakemake go after --.")
        return rest

    def invoke(self, ctx: Any) -> Any:
        out = ctx.params.get("out")
        earlier = _identity(out)
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            if self.name in ("run", "fetch"):
                left = "The same command resumes."
            elif out and _identity(out) != earlier:
                left = f"{out} is already complete."
            elif out:
                left = f"{out} is unchanged." if earlier else f"{out} was not written."
            else:
                left = "Some entries may be pruned." * (ctx.params.get("prune") is not None)
            typer.echo(f"Stopped. {left}".rstrip(), err=True)
            raise typer.Exit(INTERRUPTED) from None


def _identity(file: str | None) -> int | None:
    """An output replaces the earlier one whole, as a new file."""
    return Path(file).stat().st_ino if file and Path(file).exists() else None
