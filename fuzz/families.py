"""The families of programs, by name. Each makes a `Case` from a seed."""

from fuzz import layers
from fuzz.chains import generate_chain
from fuzz.degenerate import generate_degenerate
from fuzz.generator import generate
from fuzz.products import generate_products
from fuzz.slices import generate_slices
from fuzz.state import generate_state


def _generate_torch(seed, **shares):
    from fuzz.torch_models import generate_torch  # PyTorch is an optional extra

    return generate_torch(seed, **shares)


FAMILIES = {
    "general": generate,
    "chains": generate_chain,
    "slices": generate_slices,
    "products": generate_products,
    **layers.FAMILIES,
    "state": generate_state,
    "degenerate": generate_degenerate,
    "torch": _generate_torch,
}
