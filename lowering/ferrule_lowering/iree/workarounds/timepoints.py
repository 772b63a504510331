"""Takes a module past IREE's timepoint elision, which never settles for some control flow.

That pass only removes needless waits, but no flag turns it off. So the compiler is asked to print
the module before the pass, and `iree-opt` runs the rest of the stream stage.
"""

import re

CAUSE = "maximum iteration count exceeded in fixed point pipeline"
PRINT_BEFORE = (
    "--compile-to=stream",
    "--mlir-print-ir-before=iree-stream-elide-timepoints",
    "--mlir-disable-threading",
)
#: The passes that follow the elision, but for those that only optimize.
REST_OF_STAGE = (
    "--iree-stream-annotate-dispatch-arguments",
    "--iree-stream-annotate-dispatch-assumptions",
    "--iree-stream-pack-dispatch-operands",
    "--canonicalize",
    "--cse",
    "--symbol-dce",
)
RESUME = "--compile-from=stream"


def first_printed(printed: str) -> str:
    """Returns the first of the modules that `PRINT_BEFORE` makes the compiler print."""
    module = re.split(r"^// -----// IR Dump .*\n", printed, maxsplit=2, flags=re.M)[1]
    # A constant's timepoint has both a first value and a store, until the skipped passes fold them.
    module = re.sub(r"(util\.global private @\S+) = #stream\.timepoint<immediate>", r"\1", module)
    return re.sub(r"iree\.fixedpoint\.iteration = 0 : index(, )?", "", module, count=1)
