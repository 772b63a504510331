"""Pairs files and functions, and compares each pair."""

from __future__ import annotations

import gc
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ferrule.compiler import reading
from ferrule.errors import ArgumentError
from ferrule.review import formats
from ferrule.review.constants import array_difference
from ferrule.review.costs import costs_of
from ferrule.review.edits import Comparison
from ferrule.review.graph import Graph, Numbering
from ferrule.review.lines import Speller, signature_lines
from ferrule.review.mistakes import mistakes
from ferrule.review.nodes import Node
from ferrule.review.page import page
from ferrule.review.report import Section
from ferrule.review.running import run_both
from ferrule.review.sources import Document, Side

if TYPE_CHECKING:
    from ferrule_lowering.stablehlo.read.operations import Module

_IN_THE_FORMER_WAY = (
    "One side has no version, so the other is shown, and its lines are numbered, "
    "as Ferrule wrote it before versions."
)


class Diff:
    """The result of `diff`. It is true if the two sides differ, and prints as a report."""

    def __init__(self, labels: tuple[str, str], sections: Sequence[Section]) -> None:
        self._labels, self._sections = labels, sections

    def __bool__(self) -> bool:
        return any(section.status != "same" for section in self._sections)

    @property
    def warnings(self) -> list[str]:
        return [warning for section in self._sections for warning in section.warnings]

    def __repr__(self) -> str:
        return "\n".join(text for _, text in self._styled())

    def _styled(self) -> list[tuple[str, str]]:
        return list(formats.terminal(self._labels, self._sections))

    def to_markdown(self) -> str:
        """Returns the report as Markdown, sized for a comment on a pull request."""
        return formats.markdown(self._labels, self._sections)

    def to_json(self) -> str:
        return json.dumps(formats.data(self._labels, self._sections), indent=2)

    def to_html(self) -> str:
        """Returns the report as a self-contained HTML page."""
        return page(self._labels, self._sections)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Pauses the garbage collector, which would take a third of the time and find nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def compare_sides(before: Side, after: Side, run: bool, inputs: Any = None) -> Diff:
    olds, news = before.documents, after.documents
    if not (olds or news):
        raise ArgumentError(f"diff: neither {before.label} nor {after.label} holds a .mlir file")
    if len(olds) == len(news) == 1 and ("" in olds or "" in news):
        olds, news = ({"": document} for side in (olds, news) for document in side.values())
    sections: list[Section] = []
    bundles = set()
    for name in olds | news:
        old, new = olds.get(name), news.get(name)
        with _without_collection():
            sections += _compare_documents(name, old, new, run or inputs is not None, inputs)
        if old and new and old.manifest and new.manifest and new.manifest not in bundles:
            bundles.add(new.manifest)
            sections += _compare_arrays(
                f"{name.rpartition('/')[0]} stored arrays".strip(), old, new
            )
    return Diff((before.label, after.label), sections)


def _compare_arrays(title: str, old: Document, new: Document) -> Iterator[Section]:
    """Reports stored arrays whose values changed. The signatures show all other changes."""
    olds, news = old.stored(), new.stored()
    notes = [
        f"{name}: {difference}"
        for name, a in olds.items()
        if (b := news.get(name)) is not None and (a.shape, a.dtype) == (b.shape, b.dtype)
        if (difference := array_difference(a, b))
    ]
    if notes:
        yield Section(title, "changed", notes=notes)


def _compare_documents(
    path: str, old: Document | None, new: Document | None, run: bool, inputs: Any
) -> Iterator[Section]:
    modules = [reading.parse(each.content, each.label) if each else None for each in (old, new)]
    arrays = [each.constants() if each else {} for each in (old, new)]
    for module, document in zip(modules, (old, new), strict=True):
        if module and document:
            module.places = document.places
    forms = _comparable(modules[0], modules[1]) if modules[0] and modules[1] else modules
    olds, news = (_roots(module) if module else [] for module in modules)
    gone, come = [x for x in olds if x not in news], [x for x in news if x not in olds]
    # If as many function names disappeared as appeared, treat the functions as renamed.
    renamed = dict(zip(come, gone, strict=True)) if len(gone) == len(come) else {}
    pairs = [(renamed.get(name, name if name in olds else None), name) for name in news]
    for names in [*pairs, *((name, None) for name in gone if not renamed)]:
        numbering = Numbering()
        before, after = (
            Graph(module, name, numbering, own) if module and name is not None else None
            for module, name, own in zip(modules, names, arrays, strict=True)
        )
        is_alone = len(olds) <= 1 and len(news) <= 1
        title = " ".join(filter(None, [path, "" if is_alone else f"@{names[1] or names[0]}"]))
        if not (before and after):
            yield Section(title, "added" if after else "removed", signature_lines(before, after))
            continue
        if forms == modules or names != ("main", "main"):
            section = _compare_graphs(title, before, after)
        else:
            graphs = [
                Graph(x, "main", numbering, own) for x, own in zip(forms, arrays, strict=True) if x
            ]
            section = _compare_graphs(title, *graphs)
            if section.status != "same":
                section.notes = [*section.notes, _IN_THE_FORMER_WAY]
            elif old and new:
                # Unversioned text may round differently from its source function, so run both sides
                # in the unversioned form.
                before, after = graphs
                old, new = old._replace(program=None), new._replace(program=None)
        if run and old and new:
            has_narrowed = any(text.startswith("precision falls") for text in section.warnings)
            section.run = run_both((old, new), (before, after), inputs, has_narrowed)
            # Foreign code and stored arrays can differ where the graphs do not.
            if any(each.verdict != "identical" for each in section.run.differences):
                section.status = "changed"
        yield section


def _comparable(old: Module, new: Module) -> list[Module | None]:
    """Returns both modules. If just one has a version, it is rewritten in the unversioned form."""
    if bool(old.version) == bool(new.version):
        return [old, new]
    unversioned, guide = (new, old) if old.version else (old, new)

    def distance(form: Module) -> int:
        numbering = Numbering()
        a, b = (Counter(Graph(x, "main", numbering).origins()) for x in (unversioned, form))
        return (a - b).total() + (b - a).total()

    nearest = reading.migrate(unversioned, guide, distance)
    return [old, nearest] if old is unversioned else [nearest, new]


def _roots(module: Module) -> list[str]:
    """Returns the functions to compare separately. The others are inlined at their call sites."""
    called = {each.callee for f in module.functions.values() for each in f.body.walk()}
    return [
        name
        for name, function in module.functions.items()
        if name not in called or function.operation.get("sym_visibility") != "private"
    ] or list(module.functions)


def _compare_graphs(title: str, before: Graph, after: Graph) -> Section:
    signature = signature_lines(before, after)
    if not signature and before.origins() == after.origins():
        return Section(title, "same")
    comparison, costs = Comparison(before, after), (costs_of(before), costs_of(after))
    count = comparison.retyped
    notes = [f"As a result, {count:,} more operation{'' if count == 1 else 's'} changed type."]
    removed = [node for edit in comparison.edits for node in edit.removed]
    added = [node for edit in comparison.edits for node in edit.added]
    found = mistakes(comparison, costs)
    warned = {each.node for each in found}
    # List first the edits that have a warning, and then the most frequent.
    repeats = sorted(
        comparison.repeats(),
        key=lambda own: (all(warned.isdisjoint(x.added) for x in own), -len(own)),
    )
    return Section(
        title,
        "changed",
        signature,
        costs,
        [each.text for each in found],
        list(map(Speller(comparison).hunk, repeats)),
        notes if count else [],
        texts=[(before.module.text, _lines(removed)), (after.module.text, _lines(added))],
    )


def _lines(nodes: Sequence[Node]) -> set[int]:
    return {node.operation.line for node in nodes if node.operation and node.operation.line}
