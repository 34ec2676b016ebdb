"""Eight numbers at a time, for loops that the compiler cannot vectorise on its own.

Lanes support ``+``, ``-``, ``*`` and ``|``, with each other or with a scalar on the right. They are
LLVM's portable vectors, so they work on any processor and round as single numbers do.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import signature
from numba.extending import models, overload, register_model

from geval.learners._tree_compile import intrinsic

WIDTH = 8

_INDEX = ir.IntType(32)


class Lanes(types.Type):
    """Numba's type for `WIDTH` numbers in a register."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        scalar = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(scalar, WIDTH))


_FLOATS, _INTEGERS = Lanes(types.float64), Lanes(types.int64)


def _constant(element: Any, values: Any) -> Any:
    return ir.Constant(ir.VectorType(element, WIDTH), list(values))


def _spread(builder: Any, scalar: Any) -> Any:
    one = builder.insert_element(_constant(scalar.type, [0] * WIDTH), scalar, _INDEX(0))
    return builder.shuffle_vector(one, one, _constant(_INDEX, [0] * WIDTH))


def _read(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), WIDTH)
    return builder.load(builder.bitcast(builder.gep(data, [start]), vector.as_pointer()), align=1)


@intrinsic
def load(typing_context: Any, array: Any, start: Any) -> Any:
    """Return ``array[start:start + WIDTH]``. The memory must be there."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _read(context, builder, array, *arguments)

    return signature(Lanes(array.dtype), array, types.intp), generate


@intrinsic
def load_bit(typing_context: Any, array: Any, start: Any, bit: Any) -> Any:
    """Return one bit of each of the 32-bit ``array[start:start + WIDTH]``, as floats."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        words = _read(context, builder, array, *arguments[:2])
        shifted = builder.lshr(words, _spread(builder, arguments[2]))
        bits = builder.and_(shifted, _constant(_INDEX, [1] * WIDTH))
        return builder.sitofp(bits, context.get_value_type(_FLOATS))

    return signature(_FLOATS, array, types.intp, types.uint32), generate


@intrinsic
def count_from(typing_context: Any, start: Any) -> Any:
    """Return start, start + 1, and so on."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.add(_spread(builder, arguments[0]), _constant(ir.IntType(64), range(WIDTH)))

    return signature(_INTEGERS, types.int64), generate


@intrinsic
def cumsum(typing_context: Any, floats: Any) -> Any:
    """Return the running sums."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sums, zeros = arguments[0], _constant(ir.DoubleType(), [0.0] * WIDTH)
        for step in (1, 2, 4):
            shift = _constant(_INDEX, range(WIDTH - step, 2 * WIDTH - step))
            sums = builder.fadd(sums, builder.shuffle_vector(zeros, sums, shift))
        return sums

    return signature(_FLOATS, _FLOATS), generate


@intrinsic
def last(typing_context: Any, lanes: Any) -> Any:
    """Return the last number."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.extract_element(arguments[0], _INDEX(WIDTH - 1))

    return signature(lanes.dtype, lanes), generate


@intrinsic
def maximum(typing_context: Any, first: Any, second: Any) -> Any:
    """Return the larger integer in each lane."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *arguments), *arguments)

    return signature(_INTEGERS, _INTEGERS, _INTEGERS), generate


@intrinsic
def largest(typing_context: Any, integers: Any) -> Any:
    """Return the largest integer of all lanes."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [arguments[0].type])
        name = f"llvm.vector.reduce.smax.v{WIDTH}i64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return signature(types.int64, _INTEGERS), generate


@intrinsic
def float_bits(typing_context: Any, value: Any) -> Any:
    """Read a float, or lanes of them, as integers. This keeps the order of non-negative floats."""
    result = _INTEGERS if value == _FLOATS else types.int64

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(result))

    return signature(result, value), generate


def _define(function: Callable, instructions: dict[Lanes, str]) -> None:
    @intrinsic
    def apply(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            a, b = arguments
            return getattr(builder, instructions[left])(
                a, b if right == left else _spread(builder, b)
            )

        return signature(left, left, left if right == left else left.dtype), generate

    def compute(left: Any, right: Any) -> Any:
        return apply(left, right)

    @overload(function, jit_options={"forceinline": True})
    def choose(left: Any, right: Any) -> Any:
        return compute if left in instructions else None


_define(operator.add, {_FLOATS: "fadd"})
_define(operator.sub, {_FLOATS: "fsub", _INTEGERS: "sub"})
_define(operator.mul, {_FLOATS: "fmul"})
_define(operator.or_, {_INTEGERS: "or_"})
