"""The MLIR with which each workgroup of a timed module records when it ran."""

from ferrule_lowering.codegen import ir
from ferrule_lowering.iree.timing import FIELDS, GIVEN, HEADER
from ferrule_lowering.target import Machine

PARAMETERS = [f"%{name}: index" for name in ("log", *FIELDS[:GIVEN])]


def recording(machine: Machine) -> tuple[list[str], list[str]]:
    """Returns the lines that go before and after a kernel's body to record its timing."""
    # User code cannot read an ARM core's cycle counter.
    counter = "readcyclecounter" if machine.arch.startswith("x86") else "readsteadycounter"
    now = f'llvm.call_intrinsic "llvm.{counter}"() : () -> i64'
    word = "llvm.getelementptr {}[{}] : (!llvm.ptr{}) -> !llvm.ptr, i64".format
    indices = {"log": "log", "workgroup": f"v{ir.GROUP}"} | {x: x for x in FIELDS[:GIVEN]}
    stores = [
        line
        for n, name in enumerate(FIELDS)
        for line in (
            f"  %{name}_place = {word('%record', HEADER + n, '')}",
            f"  llvm.store %{name}_word, %{name}_place : i64, !llvm.ptr",
        )
    ]
    return [f"%start_word = {now}"], [
        f"%end_word = {now}",
        *(f"%{name}_word = arith.index_castui %{x} : index to i64" for name, x in indices.items()),
        "%count_place = llvm.inttoptr %log_word : i64 to !llvm.ptr",
        "%one_record = arith.constant 1 : i64",
        "%number = llvm.atomicrmw add %count_place, %one_record monotonic : !llvm.ptr, i64",
        f"%room_place = {word('%count_place', 1, '')}",
        "%room = llvm.load %room_place : !llvm.ptr -> i64",
        "%has_room = arith.cmpi slt, %number, %room : i64",
        "scf.if %has_room {",
        f"  %width = arith.constant {len(FIELDS)} : i64",
        "  %offset = arith.muli %number, %width : i64",
        f"  %record = {word('%count_place', '%offset', ', i64')}",
        *stores,
        "}",
    ]
