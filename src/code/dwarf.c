#include "code/dwarf.h"

enum {
    DEREF = 0x06,
    CONST1U = 0x08, /* and seven more: unsigned and signed, of 1, 2, 4 and 8 bytes */
    CONST8S = 0x0f,
    CONSTU = 0x10,
    CONSTS = 0x11,
    DROP = 0x13,
    AND = 0x1a,
    MINUS = 0x1c,
    MUL = 0x1e,
    PLUS = 0x22,
    PLUS_UCONST = 0x23,
    SHL = 0x24,
    GE = 0x2a,
    LIT0 = 0x30,
    LIT31 = 0x4f,
    BREG0 = 0x70,
    BREG31 = 0x8f,
    BREGX = 0x92,
};

enum { DEEPEST = 8 };

static bool combine(uint8_t operation, uintptr_t *left, uintptr_t right)
{
    if (operation == AND)
        *left &= right;
    else if (operation == MINUS)
        *left -= right;
    else if (operation == MUL)
        *left *= right;
    else if (operation == PLUS)
        *left += right;
    else if (operation == SHL)
        *left <<= right % 64;
    else if (operation == GE)
        *left = (intptr_t)*left >= (intptr_t)right;
    else
        return operation == DROP;
    return true;
}

static bool add_to_register(const struct ut_frame_state *state, uint64_t number,
                            const uint8_t **operand, uintptr_t *sum)
{
    if (number < UT_REGISTERS)
        *sum = state->registers[number];
    else if (!ut_read_pseudo_register(number, sum))
        return false;
    *sum += ut_dwarf_variable(operand, true);
    return true;
}

bool ut_dwarf_evaluate(const uint8_t *block, struct ut_frame_state *state, uintptr_t *value)
{
    uintptr_t stack[DEEPEST] = { *value }, *top = stack;
    uint64_t size = ut_dwarf_variable(&block, false);
    bool is_sound = true;

    for (const uint8_t *end = block + size; is_sound && block < end;) {
        uint8_t operation = *block++;

        if (top == stack + DEEPEST - 1)
            return false;
        if (operation >= LIT0 && operation <= LIT31) {
            *++top = operation - LIT0;
        } else if (operation >= BREG0 && operation <= BREG31) {
            is_sound = add_to_register(state, operation - BREG0, &block, ++top);
        } else if (operation == BREGX) {
            is_sound = add_to_register(state, ut_dwarf_variable(&block, false), &block, ++top);
        } else if (operation >= CONST1U && operation <= CONST8S) {
            *++top = ut_dwarf_fixed(&block, (size_t)1 << (operation - CONST1U) / 2, operation % 2);
        } else if (operation == CONSTU || operation == CONSTS) {
            *++top = ut_dwarf_variable(&block, operation == CONSTS);
        } else if (operation == PLUS_UCONST) {
            *top += ut_dwarf_variable(&block, false);
        } else if (operation == DEREF) {
            is_sound = ut_frame_read(state, *top, top);
        } else if ((is_sound = top > stack)) {
            is_sound = combine(operation, top - 1, *top);
            top--;
        }
    }
    *value = *top;
    return is_sound;
}
