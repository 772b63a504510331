"""The types of a manifest, which msgspec validates. docs/bundles.md describes each field."""

import keyword
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from ferrule import nesting
from ferrule.bundle.attributes import fixed_attributes, require_fixed
from ferrule.errors import StructureError
from ferrule.spec import Spec

KIND, FORMAT = "ferrule bundle", 2
#: The limit on nesting depth, as the functions on nests are recursive.
MOST_DEPTH = 100

Precision = Literal["float64", "float32", "float16", "bfloat16"]


def is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def _require(condition: bool, problem: str) -> None:
    """Raises `problem` unless `condition` holds. msgspec adds the position in the manifest."""
    if not condition:
        raise ValueError(problem)


def _require_distinct(keys: Sequence[Any], *, are_names: bool) -> None:
    _require(len(set(keys)) == len(keys), "A key is repeated")
    _require(not are_names or all(map(is_name, keys)), "A name is not an identifier")


class Nest(Struct, omit_defaults=True, dict=True):
    """The JSON form of a nest of named types. Loading it needs none of the user's classes.

    msgspec cannot tell structs apart without a tag, so this has the fields of all five forms.
    """

    name: str | None = None
    type: str | None = None
    tuple_of: "list[Nest | None] | None" = field(default=None, name="tuple")
    list_of: "list[Nest | None] | None" = field(default=None, name="list")
    dict_of: "list[tuple[str | int, Nest | None]] | None" = field(default=None, name="dict")
    record: str | None = None
    fields: "list[tuple[str, Nest | None]] | None" = None
    #: For a dataclass, the hash of each non-field attribute that an entry point reads.
    fixed: dict[str, str] | None = None

    def __post_init__(self) -> None:
        given = [key for key in self.__struct_fields__ if getattr(self, key) is not None]
        forms = ["name", "type"], ["tuple_of"], ["list_of"], ["dict_of"], ["record", "fields"]
        is_known = given in forms or given == ["record", "fields", "fixed"]
        _require(is_known, "Expected an array, a tuple, a list, a dict or a record")
        _require((self.record or "").isprintable(), "A record's name is not printable")
        pairs = self._children()
        _require_distinct([key for key, _ in pairs], are_names=self.record is not None)
        self.depth: int = max((1 + (child.depth if child else 0) for _, child in pairs), default=0)
        _require(self.depth <= MOST_DEPTH, f"A nest is deeper than the limit of {MOST_DEPTH}")
        self.has_fixed: bool = bool(self.fixed) or any(x and x.has_fixed for _, x in pairs)

    def _children(self) -> "Sequence[tuple[Any, Nest | None]]":
        return self.dict_of or self.fields or list(enumerate(self.tuple_of or self.list_of or ()))

    def check_fixed(self, value: Any, what: str) -> None:
        """Checks the non-field attributes throughout `value`, which must have this structure."""
        require_fixed(value, self.fixed or {}, what)
        for key, child in self._children():
            if child and child.has_fixed:
                is_named = isinstance(key, str) and not isinstance(value, Mapping)
                child.check_fixed(getattr(value, key) if is_named else value[key], f"{what}.{key}")

    def template(self) -> Any:
        """Returns the nest as Python containers, with the array `Nest`s as leaves."""
        if self.type is not None:
            return self
        parts = {key: child and child.template() for key, child in self._children()}
        if self.record is not None:
            return nesting.record(self.record, tuple(parts), parts.values())
        if self.dict_of is not None:
            return parts
        return (tuple if self.list_of is None else list)(parts.values())


def describe(
    structure: nesting.Structure,
    specs: Iterable[Spec],
    *root: str,
    unnamed: str = "",
    read: Collection[str] = (),
) -> Nest | None:
    """Builds a `Nest`, consuming one of `specs` per leaf. Leaves are named by path from `root`.

    `read` has the attribute names that occur in the function's code.
    """
    names = (nesting.dotted([*root, *path]) or unnamed for path in nesting.named_paths(structure))
    return _nest(structure, zip(names, specs, strict=False), read, 0)


def _nest(
    structure: nesting.Structure,
    leaves: Iterator[tuple[str, Spec]],
    read: Collection[str],
    depth: int,
) -> Nest | None:
    if depth > MOST_DEPTH:
        raise StructureError(f"export: a nest is deeper than the limit of {MOST_DEPTH}")
    if structure.is_leaf():
        name, spec = next(leaves)
        return Nest(name, str(spec))
    kind, keys = nesting.kind(structure.type), nesting.keys(structure)
    children = [_nest(child, leaves, read, depth + 1) for child in structure.children()]
    pairs = list(zip(keys, children, strict=True))
    match kind:
        case "none":
            return None
        case "record":
            name, fixed = getattr(structure.type, "__name__", ""), fixed_attributes(structure, read)
            return Nest(record=name, fields=pairs, fixed=fixed)
        case "dict":
            if odd := [key for key in keys if type(key) not in (str, int)]:
                raise StructureError(
                    f"export: a dict's keys must be strings or integers, not {odd[0]!r}"
                )
            return Nest(dict_of=pairs)
        case "list":
            return Nest(list_of=children)
    return Nest(tuple_of=children)


class Bounds(Struct):
    min: int
    max: int | None


class EntryPoint(Struct):
    dims: dict[str, Bounds]
    parameters: list[tuple[str, Nest | None]]
    result: Nest | None
    precision: Precision
    stablehlo: str
    vectors: list[str]
    #: None in older bundles.
    vectors_from: Literal["seed", "examples"] | None = None

    def __post_init__(self) -> None:
        _require_distinct([name for name, _ in self.parameters], are_names=True)


class Check(Struct):
    error: str
    message: str


class InPlace(Struct):
    #: The positions of the state arrays that a call overwrites.
    arrays: list[int]
    #: The types of the values that are saved to undo a failed call.
    saved: list[str]


class Module(Struct, omit_defaults=True):
    target: str
    arch: str
    file: str
    threads: bool
    checks: dict[str, list[Check]]
    in_place: dict[str, InPlace] = {}
    #: The optional Vulkan features that the module uses.
    needs: list[str] = []


class File(Struct):
    bytes: int
    sha256: str


class Contents(Struct, kw_only=True, omit_defaults=True):
    """All of manifest.json."""

    kind: str
    format: int
    iree: Annotated[str, Meta(pattern=r"^\d{1,9}\.\d{1,9}(\.|$)")]
    entries: dict[str, EntryPoint]
    weights: Nest | None
    #: Maps each weight that is not stored to the stored weight that is the same array.
    tied: dict[str, str] = {}
    state: Nest | None
    #: The arrays of the state that start as zeros, and so are not stored.
    zeros: list[str] = []
    modules: list[Module]
    files: dict[str, File]
    checksum: str

    def __post_init__(self) -> None:
        _require(
            all(is_name(name) and name[0] != "_" for name in self.entries),
            "`entries` has a name that no entry point can have",
        )
        _require(
            all(module.checks.keys() == self.entries.keys() for module in self.modules),
            "`modules` must list the checks of each entry point",
        )
