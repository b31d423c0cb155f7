#include "code/frames.h"

#include "code/dwarf.h"

/* How pointers are encoded. */
enum { VARIABLE = 0x01, FOUR_BYTES = 0x03, SIGNED = 0x08, FROM_ITSELF = 0x10, FROM_TABLE = 0x30 };

enum instruction {
    NOP,
    SET_LOC,
    ADVANCE_LOC1,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    NEGATE_RA_STATE_WITH_PC = 0x2c, /* these two tell whether Arm's return address is signed */
    NEGATE_RA_STATE,
    GNU_ARGS_SIZE,
    ADVANCE_LOC = 0x40, /* these three have an operand in their low bits */
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

enum { MOST_REMEMBERED = 4 };

/* What a function's entry and its common one say. */
struct entry {
    const uint8_t *common, *common_end, *own, *own_end; /* instructions */
    uintptr_t start;
    uintptr_t shift; /* from a copy of the entry to its place in the table */
    uint64_t code_step;
    int64_t data_step;
    uint8_t encoding;
    uint8_t return_register; /* the one whose rule gives the return address */
    bool has_extras, is_signal_frame;
};

/* Where the caller's registers are. A rule is the instruction that has set it, or NOP for "the
 * same". The last is that of the frame's address. An expression is known by its distance from the
 * entry's own instructions. */
enum { FRAME = UT_REGISTERS, IGNORED, RULES };

struct row {
    uint8_t rules[RULES], frame_register;
    int32_t operands[RULES];
};

static uintptr_t read_pointer(const uint8_t **at, uint8_t encoding, uintptr_t shift)
{
    uintptr_t base = (encoding & 0x70) == FROM_ITSELF ? (uintptr_t)*at + shift : 0;
    unsigned form = encoding % SIGNED;

    if (form == VARIABLE)
        return base + ut_dwarf_variable(at, encoding & SIGNED);
    return base + ut_dwarf_fixed(at, form == 2 ? 2 : form == FOUR_BYTES ? 4 : 8, encoding & SIGNED);
}

/* Gives the bytes themselves, or with `room` a copy of them there; NULL if they are gone. */
static const uint8_t *fetch(uint8_t *room, uintptr_t address, size_t size)
{
    if (!room)
        return ut_at_address(address);
    return ut_memory_copy(room, address, size) ? room : NULL;
}

/* Likewise for an entry, which starts with its size. A copy is followed by zeros, which end any
 * number or text. `end` is that of the bytes that were fetched. */
static const uint8_t *fetch_entry(uint8_t *room, size_t room_size, uintptr_t address,
                                  const uint8_t **end)
{
    enum { ZEROS = 64 };
    const uint8_t *at = fetch(room, address, sizeof(uint32_t));
    uint64_t size = at ? ut_dwarf_fixed(&at, sizeof(uint32_t), false) : 0;

    if (size == 0 || size == UINT32_MAX)
        return NULL;
    if (room) {
        size = UT_MIN(size, room_size - ZEROS);
        memset(room + size, 0, ZEROS);
    }
    at = fetch(room, address + sizeof(uint32_t), size);
    *end = at ? at + size : NULL;
    return at;
}

/* The table is sorted, and has the start of each function beside the address of its entry. Once few
 * pairs are left, all are fetched at once. */
static uintptr_t search(uint8_t *room, uintptr_t table, uintptr_t address)
{
    enum { LONGEST_HEAD = 16, PAIR = 8, FEW_PAIRS = 512 };
    const uint8_t *head = fetch(room, table, LONGEST_HEAD), *few = NULL;

    if (!head || head[0] != 1 || head[2] != FOUR_BYTES ||
        head[3] != (FROM_TABLE | SIGNED | FOUR_BYTES))
        return 0;

    const uint8_t *at = head + 4;

    read_pointer(&at, head[1], 0);

    size_t low = 0, high = ut_dwarf_fixed(&at, 4, false), first_of_few = 0;
    uintptr_t pairs = table + (uintptr_t)(at - head), found = 0;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (!few && high - low <= FEW_PAIRS) {
            few = fetch(room, pairs + PAIR * low, PAIR * (high - low));
            first_of_few = low;
        }
        at = few ? few + PAIR * (middle - first_of_few) : fetch(room, pairs + PAIR * middle, PAIR);
        if (!at)
            return 0;
        if (table + ut_dwarf_fixed(&at, 4, true) <= address) {
            found = table + ut_dwarf_fixed(&at, 4, true);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static void skip(const uint8_t **at, uint64_t size, const uint8_t *end)
{
    *at = *at < end && size < (uint64_t)(end - *at) ? *at + size : end;
}

static bool read_common(struct entry *entry, const uint8_t *at)
{
    enum { MOST_EXTRAS = 6 };
    const char *extras = (const char *)at + 5;

    at = (const uint8_t *)extras + strlen(extras) + 1;
    entry->code_step = ut_dwarf_variable(&at, false);
    entry->data_step = (int64_t)ut_dwarf_variable(&at, true);
    entry->has_extras = *extras == 'z';
    entry->return_register = *at++;
    if (entry->return_register >= UT_REGISTERS || (*extras && !entry->has_extras) ||
        strlen(extras) > MOST_EXTRAS)
        return false;

    uint64_t size = entry->has_extras ? ut_dwarf_variable(&at, false) : 0;

    entry->common = at;
    skip(&entry->common, size, entry->common_end);
    for (; *extras; extras++) {
        uint8_t encoding = strchr("RLP", *extras) ? *at++ : 0;

        if (*extras == 'R')
            entry->encoding = encoding;
        if (*extras == 'P')
            read_pointer(&at, encoding, 0);
        entry->is_signal_frame |= *extras == 'S';
    }
    return true;
}

static bool find_entry(struct entry *entry, struct ut_frame_copies *copies, const void *table,
                       uintptr_t address)
{
    uint8_t *room = copies ? copies->entry : NULL;
    uintptr_t place = table ? search(room, (uintptr_t)table, address) : 0;

    *entry = (struct entry){ 0 };

    const uint8_t *at =
        place ? fetch_entry(room, sizeof copies->entry, place, &entry->own_end) : NULL;

    if (!at)
        return false;
    place += sizeof(uint32_t);
    entry->shift = place - (uintptr_t)at;

    const uint8_t *common =
        fetch_entry(copies ? copies->common_entry : NULL, sizeof copies->common_entry,
                    place - ut_dwarf_fixed(&at, 4, false), &entry->common_end);

    if (!common || !read_common(entry, common))
        return false;
    entry->start = read_pointer(&at, entry->encoding, entry->shift);

    uintptr_t length = read_pointer(&at, entry->encoding % FROM_ITSELF, 0);

    skip(&at, entry->has_extras ? ut_dwarf_variable(&at, false) : 0, entry->own_end);
    entry->own = at;
    return address - entry->start < length;
}

static size_t rule_of(uint64_t number)
{
    return number < UT_REGISTERS ? number : IGNORED;
}

static void set(struct row *row, size_t rule, enum instruction how, int64_t operand)
{
    row->rules[rule] = (uint8_t)how;
    row->operands[rule] = (int32_t)operand;
}

static int64_t read_offset(const struct entry *entry, const uint8_t **at, bool is_signed)
{
    return (int64_t)(ut_dwarf_variable(at, is_signed) * (uint64_t)entry->data_step);
}

static int64_t skip_expression(const struct entry *entry, const uint8_t **at)
{
    int64_t distance = (intptr_t)*at - (intptr_t)entry->own;
    uint64_t size = ut_dwarf_variable(at, false);

    *at += (uint16_t)size;
    return distance;
}

static bool set_register(struct row *row, const struct row *first, const struct entry *entry,
                         enum instruction how, const uint8_t **at, size_t rule)
{
    if (how == OFFSET || how == OFFSET_EXTENDED || how == OFFSET_EXTENDED_SF)
        set(row, rule, OFFSET, read_offset(entry, at, how == OFFSET_EXTENDED_SF));
    else if (how == VAL_OFFSET || how == VAL_OFFSET_SF)
        set(row, rule, VAL_OFFSET, read_offset(entry, at, how == VAL_OFFSET_SF));
    else if (how == RESTORE || how == RESTORE_EXTENDED)
        set(row, rule, first->rules[rule], first->operands[rule]);
    else if (how == UNDEFINED || how == SAME_VALUE)
        set(row, rule, how == UNDEFINED ? UNDEFINED : NOP, 0);
    else if (how == REGISTER)
        set(row, rule, REGISTER, (int64_t)rule_of(ut_dwarf_variable(at, false)));
    else if (how == EXPRESSION || how == VAL_EXPRESSION)
        set(row, rule, how, skip_expression(entry, at));
    else
        return how == GNU_ARGS_SIZE; /* its operand has passed for the register */
    return true;
}

/* False for any other instruction. */
static bool set_frame(struct row *row, const struct entry *entry, enum instruction how,
                      const uint8_t **at)
{
    bool has_register = how == DEF_CFA || how == DEF_CFA_SF || how == DEF_CFA_REGISTER;

    if (has_register) {
        row->frame_register = (uint8_t)rule_of(ut_dwarf_variable(at, false));
        row->rules[FRAME] = DEF_CFA;
    }
    if (how == DEF_CFA || how == DEF_CFA_OFFSET)
        set(row, FRAME, DEF_CFA, (int64_t)ut_dwarf_variable(at, false));
    else if (how == DEF_CFA_SF || how == DEF_CFA_OFFSET_SF)
        set(row, FRAME, DEF_CFA, read_offset(entry, at, true));
    else if (how == DEF_CFA_EXPRESSION)
        set(row, FRAME, how, skip_expression(entry, at));
    else
        return has_register;
    return true;
}

/* Every return address has its signature removed, so it does not matter which ones have one. */
static bool changes_no_rule(enum instruction how)
{
    return how == NOP || how == NEGATE_RA_STATE || how == NEGATE_RA_STATE_WITH_PC;
}

/* Follows the instructions up to that many bytes into the function. */
static bool follow(struct row *row, const struct entry *entry, const uint8_t *at,
                   const uint8_t *end, uint64_t wanted)
{
    struct row first = *row, remembered[MOST_REMEMBERED];
    size_t depth = 0;

    for (uint64_t reached = 0; at < end && reached <= wanted;) {
        uint8_t byte = *at++, low = byte % ADVANCE_LOC;
        enum instruction how = byte >= ADVANCE_LOC ? byte - low : byte;

        if (how == ADVANCE_LOC)
            reached += low * entry->code_step;
        else if (how >= ADVANCE_LOC1 && how <= ADVANCE_LOC4)
            reached +=
                ut_dwarf_fixed(&at, (size_t)1 << (how - ADVANCE_LOC1), false) * entry->code_step;
        else if (how == SET_LOC)
            reached = read_pointer(&at, entry->encoding, entry->shift) - entry->start;
        else if (how == REMEMBER_STATE && depth < MOST_REMEMBERED)
            remembered[depth++] = *row;
        else if (how == RESTORE_STATE && depth > 0)
            *row = remembered[--depth];
        else if (!changes_no_rule(how) && !set_frame(row, entry, how, &at) &&
                 !set_register(row, &first, entry, how, &at,
                               rule_of(how >= OFFSET ? low : ut_dwarf_variable(&at, false))))
            return false;
    }
    return at <= end; /* or an expression reaches beyond the entry */
}

static bool find_frame(const struct row *row, const struct entry *entry,
                       struct ut_frame_state *state, uintptr_t *frame)
{
    if (row->rules[FRAME] == DEF_CFA_EXPRESSION)
        return ut_dwarf_evaluate(entry->own + row->operands[FRAME], state, frame);
    if (row->rules[FRAME] != DEF_CFA || row->frame_register >= UT_REGISTERS)
        return false;
    *frame = state->registers[row->frame_register] + (uintptr_t)(intptr_t)row->operands[FRAME];
    return true;
}

/* 0 if it cannot be had. */
static uintptr_t restore(const struct row *row, size_t rule, const struct entry *entry,
                         struct ut_frame_state *state, uintptr_t frame)
{
    enum instruction how = row->rules[rule];
    int32_t operand = row->operands[rule];
    uintptr_t value = frame;

    if (how == NOP)
        return rule == UT_STACK_POINTER ? frame : state->registers[rule];
    if (how == UNDEFINED || how == REGISTER)
        return how == REGISTER && operand < UT_REGISTERS ? state->registers[operand] : 0;
    if (how == OFFSET || how == VAL_OFFSET)
        value += (uintptr_t)(intptr_t)operand;
    else if (!ut_dwarf_evaluate(entry->own + operand, state, &value))
        return 0;
    if (how == OFFSET && ut_frame_was_popped(state, value))
        return state->registers[rule];
    return how == VAL_OFFSET || how == VAL_EXPRESSION || ut_frame_read(state, value, &value) ? value
                                                                                             : 0;
}

static bool find_row(struct row *row, const struct entry *entry, uintptr_t address)
{
    return follow(row, entry, entry->common, entry->common_end, UINT64_MAX) &&
           follow(row, entry, entry->own, entry->own_end, address - entry->start);
}

/* 0 if a summary cannot hold the distance. */
static uint16_t in_words(int64_t bytes)
{
    const int64_t word = sizeof(uintptr_t);

    return bytes > 0 && bytes % word == 0 && bytes / word <= UINT16_MAX ? (uint16_t)(bytes / word)
                                                                        : 0;
}

static uint16_t words_below_end(const struct row *row, size_t rule)
{
    return row->rules[rule] == OFFSET ? in_words(-(int64_t)row->operands[rule]) : 0;
}

static union ut_frame_summary summarize_row(const struct row *row, const struct entry *entry)
{
    union ut_frame_summary summary = {
        .base_register = row->frame_register,
        .end = row->rules[FRAME] == DEF_CFA ? in_words(row->operands[FRAME]) : 0,
        .return_address = words_below_end(row, entry->return_register),
        .saved_frame_pointer = words_below_end(row, UT_FRAME_POINTER),
    };
    bool is_plain =
        !entry->is_signal_frame && summary.end && summary.return_address &&
        (row->frame_register == UT_STACK_POINTER || row->frame_register == UT_FRAME_POINTER) &&
        row->rules[UT_STACK_POINTER] == NOP &&
        (row->rules[UT_FRAME_POINTER] == NOP || summary.saved_frame_pointer);

    summary.kind = is_plain ? UT_FRAME_PLAIN : UT_FRAME_IRREGULAR;
    return summary;
}

/* For code that the tables do not have. The address may be that of the byte before it. */
static bool is_signal_return(uintptr_t address)
{
    const uint64_t wanted = UT_SIGNAL_RETURN_CODE;
    uint64_t code = 0;

    return wanted && ut_memory_copy(&code, UT_ROUND_UP(address, sizeof(uint32_t)), sizeof code) &&
           code == wanted;
}

static bool step_out_of_handler(struct ut_frame_state *state)
{
    uintptr_t context = state->registers[UT_STACK_POINTER] + UT_SIGNAL_CONTEXT_OFFSET;

    for (size_t i = 0; i < UT_REGISTERS; i++) {
        if (!ut_frame_read(state, context + ut_context_offset(i), &state->registers[i]))
            return false;
    }
    state->was_interrupted = true;
    return true;
}

union ut_frame_summary ut_frame_summarize(struct ut_frame_copies *copies, const void *table,
                                          uintptr_t address, uintptr_t *function)
{
    struct row row = { 0 };
    struct entry entry;

    if (!find_entry(&entry, copies, table, address))
        return (union ut_frame_summary){ .kind = is_signal_return(address) ? UT_FRAME_IRREGULAR
                                                                           : UT_FRAME_UNKNOWN };
    *function = entry.start;
    if (!find_row(&row, &entry, address))
        return (union ut_frame_summary){ .kind = UT_FRAME_UNKNOWN };
    if (row.rules[entry.return_register] == UNDEFINED)
        return (union ut_frame_summary){ .kind = UT_FRAME_OUTERMOST };
    return summarize_row(&row, &entry);
}

/* A return address can still be in a register of its own, but not in a function that has made a
 * call. */
static bool has_return_address(const struct row *row, const struct entry *entry,
                               const struct ut_frame_state *state)
{
    return row->rules[entry->return_register] != NOP ||
           (state->was_interrupted && entry->return_register != UT_INSTRUCTION_POINTER);
}

bool ut_frame_step(struct ut_frame_state *state, const void *table)
{
    uintptr_t address = ut_frame_address(state), frame = 0, caller[UT_REGISTERS];
    struct row row = { 0 };
    struct entry entry;

    state->return_slot = 0;
    if (!find_entry(&entry, state->copies, table, address))
        return is_signal_return(address) && step_out_of_handler(state);
    if (!find_row(&row, &entry, address) || !has_return_address(&row, &entry, state) ||
        !find_frame(&row, &entry, state, &frame))
        return false;
    for (size_t i = 0; i < UT_REGISTERS; i++)
        caller[i] = restore(&row, i, &entry, state, frame);
    caller[UT_INSTRUCTION_POINTER] = ut_without_signature(caller[entry.return_register]);
    if (row.rules[entry.return_register] == OFFSET && !entry.is_signal_frame)
        state->return_slot = frame + (uintptr_t)(intptr_t)row.operands[entry.return_register];

    /* A handler may have had a stack of its own; anything else lies further up. */
    bool goes_up = caller[UT_STACK_POINTER] > state->registers[UT_STACK_POINTER] ||
                   entry.is_signal_frame || state->was_interrupted;

    memcpy(state->registers, caller, sizeof caller);
    state->was_interrupted = entry.is_signal_frame;
    return goes_up && caller[UT_INSTRUCTION_POINTER] != 0;
}
