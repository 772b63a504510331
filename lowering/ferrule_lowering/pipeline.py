"""The order of the passes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ferrule.composites.windows import Windows
from ferrule.control.checks import Failure, with_status
from ferrule.ir import Constant, Program, Signature, Var
from ferrule.trace.builder import bind, build, inline
from ferrule.trace.functions import flat_signature
from ferrule.transforms.simplify import simplify
from ferrule_lowering import loop_motion
from ferrule_lowering.cropping import crop_convolutions
from ferrule_lowering.kernels.choice import as_sequence_kernel, gain_from_threads, use_kernels
from ferrule_lowering.kernels.scaled_products import thin_product_as_sum
from ferrule_lowering.kernels.small_loops import use_small_loop_kernels
from ferrule_lowering.legalize import (
    aliases,
    arguments,
    arithmetic,
    buffers,
    dynamic_lengths,
    foreign,
    host_control,
    host_values,
    indexing,
    inlining,
    matrices,
    narrow,
    ordering,
    parts,
    reductions,
    repeats,
    scalars,
)
from ferrule_lowering.legalize.functions import Module, write_entries, write_main
from ferrule_lowering.legalize.rules import run_pass
from ferrule_lowering.machine import Machine
from ferrule_lowering.portable import portable_form
from ferrule_lowering.stablehlo.module import large_constants, write_portable


class Lowered(NamedTuple):
    module: Module
    #: What each number in a failed assertion stands for.
    failures: list[Failure]
    #: Whether the work is worth waking other threads for.
    wants_threads: bool
    #: The inputs that are overwritten, and the outputs that then own their memory.
    reuse: dict[int, int]


def portable_text(program: Program) -> str:
    """StableHLO that any consumer can run."""
    defined, failures = portable_form(_without_marks(program))
    return write_portable(defined, _signature(program), failures)


def portable_constants(program: Program) -> list[Constant]:
    return large_constants(portable_form(_without_marks(program))[0])


def lower_for(program: Program, machine: Machine, donated: Collection[int]) -> Lowered:
    """What IREE is given. It may overwrite the `donated` inputs."""
    legal, failures = legalize(program, machine)
    legal, reuse = arguments.protect_arguments(legal, donated)
    module = write_main(legal, _signature(program), reuse.tied)
    return Lowered(module, failures, gain_from_threads(legal) > 0, reuse.tied | reuse.updated)


def lower_entries(
    programs: Mapping[str, Program], weights: Sequence[str], machine: Machine
) -> dict[str, Lowered]:
    """For a bundle. All share one module, and take the weights of these keys first."""
    legal = {name: legalize(program, machine) for name, program in programs.items()}
    functions = {
        name: (arguments.protect_arguments(legal[name][0], ())[0], _signature(program))
        for name, program in programs.items()
    }
    module = write_entries(functions, weights, machine)
    return {
        name: Lowered(module, failures, gain_from_threads(program) > 0, {})
        for name, (program, failures) in legal.items()
    }


def _signature(program: Program) -> Signature:
    return program.signature or flat_signature(program)


def legalize(program: Program, machine: Machine) -> tuple[Program, list[Failure]]:
    """A program that the interpreter runs to the same results, and that IREE compiles rightly."""
    program = _in_plain_operations(crop_convolutions(_without_marks(program)), machine)
    program = simplify(run_pass(program, loop_motion.defer_sums))
    if (hoisted := run_pass(program, loop_motion.hoist_row_work)) is not program:
        program = simplify(hoisted)
    program, failures = with_status(inlining.inline_remat(program))
    program = _for_all_code(program, machine)
    if machine.has_vector_kernels:
        program = run_pass(use_kernels(program, machine), inlining.decompose())
    elif machine.kernels:
        program = use_small_loop_kernels(program, machine)
    return _asserted(_for_irees_code(program, machine), failures), failures


def _without_marks(program: Program) -> Program:
    return simplify(run_pass(replace(program, signature=None), inlining.drop_derivative_marks))


def _in_plain_operations(program: Program, machine: Machine) -> Program:
    if machine.has_vector_kernels:
        program = run_pass(program, thin_product_as_sum)
    # Our kernels read windows where they lie, and have their own sort and running sum.
    program = run_pass(program, inlining.decompose(Windows if machine.has_vector_kernels else ()))
    program = run_pass(program, matrices.own_factorizations(machine), matrices.fourier_as_products)
    program = run_pass(program, indexing.slice_by_indices)
    if machine.has_vector_kernels:
        program = run_pass(program, as_sequence_kernel)
    program = run_pass(program, ordering.sort_by_order)
    program = run_pass(program, narrow.compute_widened, ordering.complex_product_as_running)
    program = run_pass(program, ordering.bitonic_network, ordering.running_as_loop(machine))
    return parts.without_special_dtypes(program)


def _for_all_code(program: Program, machine: Machine) -> Program:
    """What both our kernels and IREE need. Each pass sees what those before it wrote."""
    if machine.name == "vulkan":
        program = run_pass(program, arithmetic.guard_float_division)
    program = run_pass(
        program,
        reductions.arg_reduce_in_two_passes,
        arithmetic.expand_gaussians,
        narrow.convert_by_bits,
    )
    program = run_pass(
        program,
        arithmetic.guard_float_to_integer,
        arithmetic.guard_shifts,
        arithmetic.guard_integer_division,
        arithmetic.own_functions(machine),
    )
    return simplify(run_pass(program, arithmetic.convert_booleans_by_select, arithmetic.spell_out))


def _for_irees_code(program: Program, machine: Machine) -> Program:
    program = run_pass(
        program,
        dynamic_lengths.reduce_in_stages(machine),
        dynamic_lengths.multiply_in_stages,
        reductions.multiply_in_stages,
    )
    program = run_pass(
        program,
        reductions.reduce_in_stages,
        reductions.keep_signs_in_products,
        indexing.clamp_gather,
        indexing.mask_scatter(machine),
        indexing.separate_update,
        indexing.store_strided_pad,
        indexing.reshape_unit_axes,
    )
    program = run_pass(program, dynamic_lengths.scatter_in_stages(machine))
    program = run_pass(
        simplify(program),
        indexing.store_before_reverse,
        indexing.store_before_pad,
        indexing.store_entering_slices,
        indexing.store_single_element,
        arithmetic.subtract_by_adding,
    )
    program = run_pass(program, indexing.copy_generated_targets())
    program = (repeats.store_paired if machine.name == "cpu" else repeats.store_repeated)(program)
    if machine.name == "vulkan":
        program = run_pass(program, arithmetic.divide_as_signed)
    if machine.name == "cpu":
        program = run_pass(program, buffers.store_before_dynamic_reduction)
    else:
        program = run_pass(program, buffers.isolate_dynamic_reductions)
    program = run_pass(buffers.store_counters(program), buffers.store_early_parts())
    program = run_pass(program, buffers.store_recomputed(machine))
    if machine.name == "vulkan":
        program = run_pass(program, arithmetic.compare_without_signs, buffers.store_before_bfloat16)
    if machine.name != "cpu":
        program = run_pass(
            program, buffers.store_constant(machine), buffers.store_widened_transpose
        )
    program = run_pass(
        scalars.end_long_runs(program),
        host_control.control_on_host,
        foreign.link_foreign_code(machine),
        buffers.limit_fusion(),
    )
    return arguments.protect_borrowed(aliases.protect_aliases(program))


def _asserted(program: Program, failures: list[Failure]) -> Program:
    def body(*inputs: Var) -> list[Var]:
        *outputs, status = inline(program, inputs)
        bind(host_values.AssertStatus(tuple(failures)), status)
        return outputs

    return build(body, program.input_specs) if failures else program
