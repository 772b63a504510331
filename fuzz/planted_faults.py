"""Small faults for planted.py: what each is, its file, the right text and the wrong text."""

SCHEDULER = {
    "a value that two kernels read is fused into one": (
        "schedule/fusion.py",
        "if len(readers) > 1:",
        "if len(readers) > 2:",
    ),
    "small work runs one step after its reader": (
        "schedule/fusion.py",
        "each.place <= latest)",
        "each.place <= latest + 1)",
    ),
    "two groups merge across a reader": (
        "schedule/fusion.py",
        "if is_needed_sooner or len(",
        "if len(",
    ),
    "a sum over all rows is read row by row": ("schedule/regions.py", "or source.is_sum or", "or"),
    "an operand that each row reads whole is made row by row": (
        "schedule/regions.py",
        " or edge.position in user.shared",
        "",
    ),
    "a maximum over all rows is added up": (
        "schedule/row_forms.py",
        'is_total = kind == "sum" and ',
        "is_total = ",
    ),
    "the last axis of the rows may be moved": (
        "schedule/row_forms.py",
        "for axis in range(after)):",
        "for axis in range(after - 1)):",
    ),
    "a shifted copy is taken for a write-back": (
        "schedule/write_backs.py",
        "dims.same(first, corner) and ",
        "",
    ),
    "an update reads the array that it overwrites": (
        "schedule/forms.py",
        "barrier(x) if self._may_read(x, target) else x for",
        "x for",
    ),
    "a failed call leaves its first write in the state": (
        "schedule/journal.py",
        "zip(writes, blocks, strict=True)",
        "zip(writes[1:], blocks[1:], strict=True)",
    ),
}
CPU_SCHEDULES = {
    "a workgroup's share of tasks ends too late": (
        "kernels/frame.py",
        "(code.group + n) * count, self.groups",
        "(code.group + n) * count + n, self.groups",
    ),
    "scratch memory is reused while it is in use": (
        "kernels/frame.py",
        "return free.pop()",
        "return free[-1]",
    ),
    "a scatter's workgroup takes one row too many": (
        "kernels/scatter.py",
        "place - start, stop - start)",
        "place - start, stop - start + 1)",
    ),
    "a radix sort stops moving its keys a pass too soon": (
        "kernels/sequences.py",
        "number < passes - 1",
        "number < passes - 2",
    ),
    "a loop overwrites a carry that it also captures": (
        "kernels/control.py",
        "*carries[position + 1 :], *others]",
        "*carries[position + 1 :]]",
    ),
    "attention skips the last key that is seen": (
        "kernels/masks.py",
        "dtypes.INT64), 2), every)",
        "dtypes.INT64), 0), every)",
    ),
    "a product of exactly 16 rows takes neither form": (
        "kernels/matmul.py",
        "rows, MOST_DOT_ROWS + 1)",
        "rows, MOST_DOT_ROWS)",
    ),
}
GPU_SCHEDULES = {
    "no barrier between a read and a later write": (
        "codegen/synchronization.py",
        " or self.read & later.written",
        "",
    ),
    "no barrier between a loop's steps": (
        "codegen/synchronization.py",
        "if (widened := before.plus(after)) == before:",
        "if widened := before.plus(after):",
    ),
    "one element past a workgroup's threads is left out": (
        "kernels/gpu/frame.py",
        "if most > stride:",
        "if most > stride + 1:",
    ),
    "a running sum carries the wrong thread's total": (
        "kernels/gpu/sequences.py",
        "Index(frame.threads - 1)",
        "Index(frame.threads - 2)",
    ),
    "a product reads one term past its depth": (
        "kernels/gpu/products.py",
        "start + term, stop - 1)",
        "start + term, stop)",
    ),
    "a sorted scatter drops its last run": (
        "schedule/gpu/sequences.py",
        "size_value(count - 1)",
        "size_value(count)",
    ),
}
RENDERER = {
    "a mask has one lane too many": (
        "codegen/mlir.py",
        "arith.cmpi slt, {lanes}",
        "arith.cmpi sle, {lanes}",
    ),
    "unsigned integers are sign-extended": (
        "codegen/mlir_values.py",
        '("extsi" if source.kind == "i" else',
        '("extsi" if source.kind != "b" else',
    ),
    "a negative index counts as within bounds": (
        "codegen/mlir_values.py",
        '"cmpi ult,"',
        '"cmpi slt,"',
    ),
    "the maximum of indices is unsigned": ("codegen/mlir_values.py", '"maxsi"', '"maxui"'),
    "a remainder of indices rounds toward zero": (
        "codegen/mlir_values.py",
        'f"arith.floordivsi {left}',
        'f"arith.divsi {left}',
    ),
    "Vulkan's barriers are left out": (
        "codegen/mlir_control.py",
        'out.line(f"spirv.ControlBarrier',
        'out.line(f"// spirv.ControlBarrier',
    ),
    "C's workspace gives one slot to two arrays": (
        "c/memory.py",
        "self._free.remove(slot)",
        "pass",
    ),
}
