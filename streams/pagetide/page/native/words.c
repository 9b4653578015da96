/* The hashes of words. words.py has the twin in Python. */

#include "kernel.h"

static const uint64_t BASE = 0x9E3779B97F4A7C15u, MIX = 0xD6E8FEB86659FD93u;

/* As `UNSPACED` in text.py. */
static bool stands_alone(uint32_t c) {
    static const uint32_t ranges[][2] = {
        {0x4e00, 0x9fff}, {0x0e00, 0x0eff}, {0x1000, 0x109f}, {0x1780, 0x17ff}, {0x3040, 0x30ff},
        {0x31f0, 0x31ff}, {0x3400, 0x4dbf}, {0xf900, 0xfaff}, {0xff66, 0xff9f}, {0x20000, 0x323af},
    };
    for (size_t i = 0; c >= 0x0e00 && i < sizeof ranges / sizeof *ranges; i++)
        if (ranges[i][0] <= c && c <= ranges[i][1]) return true;
    return false;
}

static uint32_t next_character(Bytes *utf8) {
    uint32_t c = *utf8->at++;
    if (c < 0x80) return c;
    int more = c >= 0xf0 ? 3 : c >= 0xe0 ? 2 : 1;
    for (c &= 0x3f >> more; more-- && utf8->at < utf8->end;) c = c << 6 | (*utf8->at++ & 0x3f);
    return c;
}

static void put_word(Buffer *ids, uint64_t sum) {
    put_int(ids, (int32_t)((sum ^ sum >> 32) * MIX >> 32));
}

Outcome word_ids(Bytes texts, Buffer *ids, Buffer *counts) {
    uint64_t sum = 0, power = 0;
    int32_t before = 0;
    while (texts.at < texts.end) {
        uint32_t c = next_character(&texts);
        bool is_break = c == ' ' || c == '\n', is_alone = stands_alone(c);
        if (power && (is_break || is_alone)) put_word(ids, sum), power = 0;
        if (c == '\n') put_int(counts, count_of(ids) - before), before = count_of(ids);
        if (is_break) continue;
        if (!power) sum = 0, power = BASE;
        power *= BASE, sum += (c + 1) * power;
        if (is_alone) put_word(ids, sum), power = 0;
    }
    return DONE;
}
