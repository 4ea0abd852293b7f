"""Finds what in LLVM IR lets a back end choose its own bits, by allowing only the rest."""

import re

_OPERATIONS = re.compile(
    r"add|sub|mul|[su]div|[su]rem|shl|[al]shr|and|or|xor|icmp|trunc|[sz]ext"
    r"|fadd|fsub|fmul|fdiv|fneg|fcmp|fpext|fptrunc|fpto[su]i|[su]itofp"
    r"|alloca|load|store|getelementptr|bitcast|addrspacecast|ptrtoint|inttoptr|freeze"
    r"|(extract|insert)(element|value)|shufflevector|select|phi|br|switch|call|ret|unreachable"
)
_FUNCTIONS = re.compile(
    # In a mangled name, h to m are integer types, and f and d floating ones.
    r"_Z\d+(get_(local_id|group_id|num_groups)|barrier|clz|popcount|mul_hi)[h-m]+"
    r"|_Z\d+atomic_(add|sub|and|or|xor|min|max)PU3AS\dV[ij]{2}"
    r"|_Z3fma(fff|ddd)|_Z4sqrt[fd]"
    r"|llvm\.(lifetime|memcpy|memset|assume|experimental\.noalias|fabs"
    r"|abs|[su]min|[su]max|fsh[lr]|ctlz|cttz|ctpop|bswap|bitreverse"
    r"|[su](add|sub|mul))(\.\w+)*"
)
_LIBERTIES = re.compile(
    r"\b(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc|half)\b|!fpmath"
    r'|"denormal-fp-math[\w-]*"="(?!ieee,ieee")[^"]*"'
    r'|"[\w-]*(?:fp-math|fpmad)"="true"'
)


def operations(ir):
    return re.findall(r"^  (?:%\S+ = )?(?:tail )?([a-z_]+)", ir, re.M)


def forbidden(ir):
    code = "\n".join(re.findall(r"^(?:  |attributes ).*", ir, re.M))
    called = re.findall(r"^declare .*?@([\w.]+)\(", ir, re.M)
    return sorted(
        {name for name in operations(ir) if not _OPERATIONS.fullmatch(name)}
        | {name for name in called if not _FUNCTIONS.fullmatch(name)}
        | set(_LIBERTIES.findall(code))
    )
