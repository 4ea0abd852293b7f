"""Finds the PTX instructions whose result IEEE 754 does not fix, by allowing only the others.

PTX is audited and not machine code, where a correctly rounded division is made of approximations.
"""

import re

_FLOAT_TYPE = re.compile(r"\.(b?f16|t?f32|f64|u?e\dm\d)")
_FLOAT = r"f(32|64)"
_NUMBER = r"(f32|f64|[su](8|16|32|64))"
_ALLOWED_ON_FLOATS = re.compile(
    # The assembler may fuse an add and a multiply unless they name their rounding.
    rf"(add|sub|mul|fma|div|rcp|sqrt)\.r[nzmp]\.{_FLOAT}"
    rf"|(mov|selp|neg|abs|copysign)\.{_FLOAT}"
    rf"|setp\.(eq|ne|lt|le|gt|ge|num|nan)u?\.{_FLOAT}"
    rf"|cvt(\.r[nzmp]i?)?\.{_NUMBER}\.{_NUMBER}"
    rf"|(ld|st)(\.\w+)+\.{_FLOAT}"
)
_ALLOWED_ON_INTEGERS = re.compile(
    r"(add|addc|sub|subc|mul|mad|madc|div|rem|neg|abs|min|max"
    r"|and|or|xor|not|shl|shr|shf|bfe|bfi|bfind|brev|clz|popc|prmt|lop3"
    r"|mov|cvt|cvta|set|setp|selp|ld|st|bra|brx|call|ret"
    r"|bar|barrier|membar|shfl|vote|match|redux)(\.\w+)*"
    # Exchanges depend on order, and can build a float atomic.
    r"|(atom|red)(\.\w+)*\.(add|and|or|xor|min|max)\.[bsu](32|64)"
)


def instructions(ptx):
    """Each instruction's name with its suffixes, such as "add.rn.f32"."""
    # A call's operands take lines of their own, where they would pass for instructions.
    text = re.sub(r"\bcall\b[^;]*", "call", re.sub(r"//.*", "", ptx))
    return re.findall(r"(?:^|[;{])[ \t]*(?:@!?%?\w+\s+)?([a-z][\w.:]*)(?=[\s;])", text, re.M)


def forbidden(ptx):
    def allowed(name):
        rule = _ALLOWED_ON_FLOATS if _FLOAT_TYPE.search(name) else _ALLOWED_ON_INTEGERS
        return rule.fullmatch(name)

    return sorted({name for name in instructions(ptx) if not allowed(name)})


def local_bytes(log):
    """Stack frames and spills by the assembler's account. Both live in slow device memory."""
    sizes = re.findall(r"(\d+) bytes (?:stack frame|spill stores)", log)
    assert sizes, f"the assembler gave no account:\n{log}"
    return sum(map(int, sizes))


def frame_bytes(log):
    """What a thread's calls can take of its stack. The driver sets it aside for every thread."""
    return sum(map(int, re.findall(r"(\d+) bytes stack frame", log)))


def registers(log):
    return int(re.search(r"Used (\d+) registers", log)[1])


def widest(access, ptx):
    """The bytes of the widest "ld" or "st" of device memory."""
    found = re.findall(rf"\b{access}\.global(?:\.nc)?(?:\.v(\d))?\.[bsuf](\d+)", ptx)
    return max((int(lanes or 1) * int(bits) // 8 for lanes, bits in found), default=0)
