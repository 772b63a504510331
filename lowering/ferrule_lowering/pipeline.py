"""The passes from a traced program to the one that IREE is given, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ferrule.control.checks import Failure, with_status
from ferrule.ir import Program, Var
from ferrule.trace.builder import Rule, bind, build, inline
from ferrule_lowering.codegen.rounding import round_products
from ferrule_lowering.decompose import (
    functions,
    guards,
    inlining,
    matrices,
    narrow,
    ordering,
    parts,
    slices,
)
from ferrule_lowering.iree import booleans, foreign, host_control, host_values
from ferrule_lowering.iree.workarounds import (
    aliases,
    arithmetic,
    buffers,
    dynamic_lengths,
    indexing,
    reductions,
    submissions,
)
from ferrule_lowering.kernels import copying  # noqa: F401 (registers its rule)
from ferrule_lowering.kernels.elementary import call_own_functions
from ferrule_lowering.optimize import loop_motion
from ferrule_lowering.optimize.checks import drop_repeated_checks
from ferrule_lowering.optimize.cropping import crop_convolutions
from ferrule_lowering.optimize.depthwise import depthwise_as_sum
from ferrule_lowering.optimize.factors import round_factors
from ferrule_lowering.optimize.independence import mark_parallel_loops
from ferrule_lowering.optimize.layouts import sink_transposes
from ferrule_lowering.optimize.ranges import decide_by_ranges
from ferrule_lowering.optimize.residuals import spare_residuals
from ferrule_lowering.optimize.sparse_sums import add_sparse_terms_in_place
from ferrule_lowering.optimize.whole_arrays import loops_as_arrays
from ferrule_lowering.passes import Pass, only_for, row, run_passes
from ferrule_lowering.schedule.carries import carry_in_place
from ferrule_lowering.schedule.choice import as_sequence_kernel, is_better_whole, use_kernels
from ferrule_lowering.schedule.fences import fence_groups
from ferrule_lowering.schedule.gpu import sequences
from ferrule_lowering.schedule.gpu.batch_checks import check_after_loops
from ferrule_lowering.schedule.gpu.batch_indices import count_inside
from ferrule_lowering.schedule.gpu.choice import use_thread_kernels
from ferrule_lowering.schedule.gpu.masked_loops import start_by_mask
from ferrule_lowering.schedule.gpu.neighbours import start_neighbours_together
from ferrule_lowering.schedule.gpu.plan import fuse_for_threads
from ferrule_lowering.schedule.nested_updates import update_rows_in_place
from ferrule_lowering.schedule.plan import fuse_the_rest
from ferrule_lowering.schedule.scopes import sink_into_scopes
from ferrule_lowering.schedule.short_axes import version_for_short_axis
from ferrule_lowering.schedule.small_loops import use_small_loop_kernels
from ferrule_lowering.schedule.write_backs import drop_write_back
from ferrule_lowering.target import Machine

#: A callback that receives the name of each pass that changed the program, and the printed result.
Watch = Callable[[str, str], None]


def cpu(machine: Machine) -> bool:
    return not machine.is_gpu


def vulkan(machine: Machine) -> bool:
    return machine.is_spirv


def vector_kernels(machine: Machine) -> bool:
    return machine.has_vector_kernels


def exact(machine: Machine) -> bool:
    return machine.is_exact


def no_vector_kernels(machine: Machine) -> bool:
    return not machine.has_vector_kernels


def thread_kernels(machine: Machine) -> bool:
    return machine.has_thread_kernels


def vulkan_kernels(machine: Machine) -> bool:
    return machine.kernels and machine.is_spirv


def wide_booleans(machine: Machine) -> bool:
    return machine.wide_booleans


def narrow_products(machine: Machine) -> bool:
    return machine.products != "float32"


def own_kernels(machine: Machine) -> bool:
    return machine.kernels


def irees_kernels(machine: Machine) -> bool:
    return not machine.kernels


def small_loops(machine: Machine) -> bool:
    return machine.small_loops


def _decompose_but_windows(machine: Machine) -> Rule:
    return inlining.decompose(partial(is_better_whole, machine))


def _checks_as_status(program: Program, failures: list[Failure]) -> Program:
    program, failures[:] = with_status(program)
    return program


def _status_asserted(program: Program, failures: list[Failure]) -> Program:
    def body(*inputs: Var) -> list[Var]:
        *outputs, status = inline(program, inputs)
        bind(host_values.AssertStatus(tuple(failures)), status)
        return outputs

    return build(body, program.input_specs) if failures else program


_TO_PLAIN_OPERATIONS = (
    row("derivative marks", inlining.drop_derivative_marks, simplifies=True),
    row("write-backs", drop_write_back),
    row("residuals", spare_residuals, follows={"write-backs": "write-backs would be saved too"}),
    row(
        "ranges",
        decide_by_ranges,
        follows={"residuals": "it adds a step counter to the backward loop"},
        simplifies=True,
    ),
    row(
        "nested updates",
        update_rows_in_place,
        follows={"ranges": "it proves that a loop's index lies inside an array"},
    ),
    row("sparse sums", add_sparse_terms_in_place, simplifies=True),
    row("layouts", sink_transposes, simplifies=True),
    row(
        "cropping", crop_convolutions, follows={"layouts": "it brings slices to their convolutions"}
    ),
    row("rounded products", round_products, targets=exact),
    row(
        "depthwise convolutions",
        depthwise_as_sum,
        targets=own_kernels,
        follows={"rounded products": "a convolution's own multiplies may become FMAs"},
    ),
    row(
        "composites but windows",
        _decompose_but_windows,
        targets=own_kernels,
        follows={
            **dict.fromkeys(["cropping", "depthwise convolutions"], "it matches composites"),
            "rounded products": "multiplies inside composites may become FMAs",
        },
    ),
    row(
        "composites",
        inlining.decompose,
        targets=irees_kernels,
        follows={"cropping": "it matches composites"},
    ),
    row(
        "rounded factors",
        round_factors,
        targets=narrow_products,
        follows={
            "composites": "it writes products",
            "composites but windows": "it writes products",
        },
    ),
    row("linear algebra", matrices.own_factorizations, matrices.fourier_as_products),
    row("unsafe slices", slices.unsafe_slice_by_indices),
    row("sequence kernels", as_sequence_kernel, targets=own_kernels),
    row(
        "sorts",
        ordering.sort_by_order,
        follows={"sequence kernels": "it takes the long sorts whole"},
    ),
    row("narrow floats", narrow.compute_widened, ordering.complex_product_as_running),
    row(
        "networks and running loops",
        ordering.bitonic_network,
        ordering.running_as_loop,
        follows={"sorts": "it writes argsorts", "narrow floats": "it writes running products"},
    ),
    row(
        "special dtypes",
        parts.without_special_dtypes,
        follows={
            "linear algebra": "it writes complex arithmetic",
            "unsafe slices": "it removes dynamic slices of these dtypes",
        },
    ),
    row("deferred sums", loop_motion.defer_sums, simplifies=True),
    row("hoisted row work", loop_motion.hoist_row_work, simplifies=True),
    row("remat", inlining.inline_remat),
    row("repeated checks", drop_repeated_checks),
    row(
        "loops as arrays",
        loops_as_arrays,
        follows={"write-backs": "write-backs would count as extra writes"},
    ),
    row(
        "parallel loops",
        mark_parallel_loops,
        targets=vector_kernels,
        follows={"loops as arrays": "parallel loops are for the loops that it leaves"},
    ),
    row("batch indices", count_inside, targets=thread_kernels),
    row(
        "checks of batches",
        check_after_loops,
        targets=thread_kernels,
        follows={
            "derivative marks": "a gradient needs the values that this removes",
            "batch indices": "an index from outside the loop would mix the batch",
        },
    ),
    row("checks", _checks_as_status, follows={"checks of batches": "it writes checks"}),
)
_FUNCTIONS = {"expansions": "it writes exponentials", "guards": "our own functions need no guards"}
#: The passes that are needed whether Ferrule or IREE generates the kernels.
_FOR_ALL_CODE = (
    row(
        "sorts and scatters in parallel",
        sequences.scan_in_blocks,
        sequences.sort_by_digits,
        sequences.scatter_in_order,
        targets=thread_kernels,
        follows={"loops as arrays": "it writes scatters"},
    ),
    row("float division", arithmetic.guard_float_division, targets=vulkan),
    row(
        "expansions",
        ordering.arg_reduce_in_two_passes,
        functions.expand_quick_cdf,
        functions.expand_gaussians,
        narrow.convert_by_bits,
    ),
    row(
        "guards",
        guards.guard_float_to_integer,
        guards.guard_shifts,
        guards.guard_integer_division,
    ),
    row("calls of functions", call_own_functions, targets=vector_kernels, follows=_FUNCTIONS),
    row(
        "functions inlined", functions.own_functions, targets=no_vector_kernels, follows=_FUNCTIONS
    ),
    row("spellings", arithmetic.convert_booleans_by_select, functions.spell_out, simplifies=True),
)
_TAKES_WHOLE_LOOPS = {"spellings": "a kernel knows only the plain operations"}
_KERNELS = (
    row("scopes", sink_into_scopes, targets=own_kernels),
    row(
        "short axes",
        version_for_short_axis,
        targets=vector_kernels,
        follows={"spellings": "the two versions are not simplified"},
    ),
    row("vector kernels", use_kernels, targets=vector_kernels, follows=_TAKES_WHOLE_LOOPS),
    row(
        "fusion",
        fuse_the_rest,
        targets=vector_kernels,
        follows={"vector kernels": "fusion takes all that is left"},
    ),
    row("large masks", booleans.widen_large_mask, targets=wide_booleans),
    row("comparisons", arithmetic.compare_without_signs, targets=vulkan_kernels),
    row("masked starts", start_by_mask, targets=thread_kernels),
    row("thread kernels", use_thread_kernels, targets=thread_kernels, follows=_TAKES_WHOLE_LOOPS),
    row(
        "fusion for threads",
        fuse_for_threads,
        targets=thread_kernels,
        follows={"thread kernels": "fusion takes all that is left"},
    ),
    row("neighbours", start_neighbours_together, targets=thread_kernels),
    row("small loops", use_small_loop_kernels, targets=small_loops, follows=_TAKES_WHOLE_LOOPS),
)
#: Without kernels of our own, IREE compiles each group from StableHLO.
_FOR_IREES_CODE = only_for(
    irees_kernels,
    row("dynamic slices", slices.slice_by_indices),
    row(
        "products and dynamic reductions in stages",
        dynamic_lengths.reduce_in_stages,
        dynamic_lengths.multiply_in_stages,
        reductions.multiply_in_stages,
        follows={"small loops": "a kernel needs no workaround"},
    ),
    row(
        "reductions and indices",
        reductions.reduce_in_stages,
        indexing.clamp_gather,
        indexing.mask_scatter,
        indexing.separate_update,
        arithmetic.reshape_unit_axes,
        follows={"dynamic slices": "it writes gathers and scatters"},
    ),
    row("dynamic scatters", dynamic_lengths.scatter_in_stages, simplifies=True),
    row("signs", arithmetic.reverse_as_signed, arithmetic.subtract_by_adding),
    row("generated targets of IREE's", buffers.copy_generated_targets),
    row("signed division", arithmetic.divide_as_signed, targets=vulkan),
    row("stored dynamic reductions", buffers.store_before_dynamic_reduction),
    row("single elements", buffers.store_single_element),
    row("early parts", buffers.store_early_parts),
    row(
        "comparisons and bfloat16",
        arithmetic.compare_without_signs,
        buffers.store_bfloat16_constant,
        targets=vulkan,
    ),
)
_FOR_THE_HOST = (
    row("generated targets", buffers.copy_generated_targets, targets=own_kernels),
    row(
        "host code",
        host_control.control_on_host,
        foreign.link_foreign_code,
        follows={"dynamic scatters": "it writes loops"},
    ),
    row("aliases", aliases.protect_aliases, follows={"host code": "it writes barriers"}),
    row("carries in place", carry_in_place, targets=own_kernels),
    row("borrowed buffers", aliases.protect_borrowed),
    row(
        "fences",
        fence_groups,
        targets=irees_kernels,
        follows={"aliases": "it does not see through a fence"},
    ),
    row("submissions", submissions.split_submissions, targets=own_kernels),
    row("assertions", _status_asserted, follows={"checks": "it writes the status"}),
)
_TO_A_PLAN = (*_TO_PLAIN_OPERATIONS, *_FOR_ALL_CODE, *_KERNELS)
PASSES = (*_TO_A_PLAN, *_FOR_IREES_CODE, *_FOR_THE_HOST)


def legalize(
    program: Program, machine: Machine, watch: Watch | None = None
) -> tuple[Program, list[Failure]]:
    """Returns an equivalent program that IREE compiles correctly, and its checks' failures."""
    return _after(PASSES, program, machine, watch)


def planned(program: Program, machine: Machine) -> tuple[Program, list[Failure]]:
    """Lowers to kernels and plain control flow, for a host other than IREE's VM.

    If the program has checks, their status becomes its last output.
    """
    return _after(_TO_A_PLAN, program, machine, None)


def _after(
    passes: Sequence[Pass], program: Program, machine: Machine, watch: Watch | None
) -> tuple[Program, list[Failure]]:
    failures: list[Failure] = []
    legal = replace(program, signature=None)
    machine = booleans.with_width_of_booleans(machine, program)
    for name, after in run_passes(passes, legal, machine, failures=failures):
        if watch and after is not legal:
            watch(name, str(after))
        legal = after
    return legal, failures
