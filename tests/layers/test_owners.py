"""A private struct of lib/ is written only in the folder that defines it.

clang-query finds each write to a field, and where that field is declared.
"""

import re

import pytest

from fixtures.build import ROOT, installed, linux_only
from fixtures.processes import run
from fixtures.source import LIB, TEXT, folder_of

pytestmark = linux_only

# These describe shared memory, whose words have their own rules.
SHARED = {"bus/segment.h", "bus/record.h"}

# Makes the atomic writes look like any others.
PLAIN_ATOMICS = """
#include <stdatomic.h>
#define WRITE(word) (*(word) = 0, atomic_load(word))
""" + "".join(f"#undef atomic_{name}_explicit\n#define atomic_{name}_explicit(word, ...) "
              "((void)(__VA_ARGS__), WRITE(word))\n"
              for name in ["store", "exchange", "fetch_or", "fetch_and", "fetch_add",
                           "compare_exchange_strong"])

# A write is an assignment or a step of a field, of an element of one, or of `*&field`. Taking a
# field's address for a parameter that is not const lets the callee write it, so that counts too,
# unless the field is a struct: its own fields are then checked where they are written.
QUERY = """
set output diag
set bind-root false
let field memberExpr(member(fieldDecl().bind("field"))).bind("write")
let element arraySubscriptExpr(hasBase(implicitCastExpr(
    hasCastKind("CK_ArrayToPointerDecay"), has(field))))
let place ignoringParens(anyOf(field, element))
let address unaryOperator(hasOperatorName("&"), hasUnaryOperand(place))
let target ignoringParens(anyOf(place, unaryOperator(
    hasOperatorName("*"), hasUnaryOperand(ignoringParens(address)))))
match binaryOperator(isAssignmentOperator(), hasLHS(target))
match unaryOperator(hasAnyOperatorName("++", "--"), hasUnaryOperand(target))
match callExpr(forEachArgumentWithParam(ignoringParenImpCasts(address), parmVarDecl(
    hasType(pointsTo(qualType(unless(isConstQualified()), unless(hasDeclaration(recordDecl()))))))))
"""


def writes(scratch, sources):
    """Each write in these sources, as (file, line, the file that declares the field)."""
    (scratch / "atomics.h").write_text(PLAIN_ATOMICS)
    (scratch / "query").write_text(QUERY.replace("(\n    ", "("))
    flags = ["-w", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", '-DNUDGE_VERSION=""',
             "-I", ROOT / "include", "-I", LIB, "-include", scratch / "atomics.h"]
    found = run(installed("clang-query"), "-f", scratch / "query", *sources, "--", *flags)
    assert "error" not in found.log
    for match in found.output.split("Match #")[1:]:
        places = {name: (path.removeprefix(f"{LIB}/"), line) for path, line, name
                  in re.findall(r'^(\S+):(\d+):\d+: note: "(\w+)" binds here', match, re.M)}
        yield *places["write"], places["field"][0]


def trespasses(all_writes):
    return sorted({(file, line, owner) for file, line, owner in all_writes
                   if owner in TEXT and owner not in SHARED
                   and not file.startswith(folder_of(owner) + "/")})


def test_no_private_struct_is_written_outside_its_folder(folder):
    sources = [LIB / file for file in TEXT if file.endswith(".c") and "/bsd/" not in file]
    found = list(writes(folder, sources))
    assert ("channel/write/writer.c", "channel/write/writer.h") in {(w[0], w[2]) for w in found}
    assert trespasses(found) == []


@pytest.mark.parametrize("statement", [
    "me->reader.idle = true",
    "me->spinner.received++",
    "me->writer.used += 8",
    "me->handlers.entries[0] = (struct handler){0}",
    "STORE(me->taker.busy, true, relaxed)",
    "raise_to(&me->acks.handled, 1)",
    "memset(&me->turn.horizon, 0, 8)",
])
def test_the_check_finds_each_kind_of_write(folder, statement):
    stranger = folder / "stranger.c"
    stranger.write_text('#include "member/member.h"\n'
                        f"void f(struct nudge_member *me) {{ {statement}; }}\n")
    assert [file for file, _, _ in trespasses(writes(folder, [stranger]))] == [str(stranger)]
