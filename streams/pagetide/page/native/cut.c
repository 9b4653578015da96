/* From the markup of a page's body to its blocks and nodes. readers/html/cut.py has the twin in
 * Python, and says what the markup is like. Other bytes give nonsense, and do no harm. */

#include "kernel.h"

/* As in traits.py and snapshot.py. */
enum { SPAN = 1, LINK = 2, TEXT = 3, BODY = 1 };

/* ---- Text ---- */

/* Moves past a space or a character that draws nothing, and gives ' ' or 0 for it. Otherwise it
 * moves past one byte or entity, and gives that byte. */
static inline uint8_t next_byte(Bytes *text) {
    static const char *const entities[][2] = {
        {"&amp;", "&"}, {"&nbsp;", " "}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&#13;", " "},
    };
    Bytes from = *text;
    const uint8_t *p = text->at++, c = *p;
    if (c <= ' ') return c >= 0x1c || (c >= '\t' && c <= '\r') ? ' ' : c;
    if (c < 0xc2 && c != '&') return c;
    for (size_t i = 0; c == '&' && i < sizeof entities / sizeof *entities; i++)
        if (starts_with(from, entities[i][0])) return text->at = p + strlen(entities[i][0]), *entities[i][1];
    size_t width = c == 0xc2 ? 2 : c == 0xef || (c >= 0xe1 && c <= 0xe3) ? 3 : 0;
    if (!width || width > size_of(from)) return c;
    switch (width == 2 ? p[1] : (c & 15) << 12 | (p[1] & 63) << 6 | (p[2] & 63)) {
    case 0x85: case 0xa0: case 0x1680: case 0x2000 ... 0x200a:
    case 0x2028: case 0x2029: case 0x202f: case 0x205f: case 0x3000:
        return text->at = p + width, ' ';
    case 0xad: case 0x200b: case 0x200e: case 0x200f: case 0x2060: case 0xfeff:
        return text->at = p + width, 0;
    }
    return c;
}

static bool is_blank(Bytes text) {
    while (text.at < text.end)
        if (next_byte(&text) != ' ') return false;
    return true;
}

/* Adds text to that which begins at `start`. With `space`, each run of spaces between two
 * characters becomes one, and `space` says that one is due. Without, all go. */
static void put_text(Buffer *out, size_t start, Bytes text, bool *space, bool keeps_separators) {
    uint8_t *to = reserve(out, size_of(text) + 1);
    if (!to) return;
    /* A separator counts as a character, even where it is then left out. */
    bool has_begun = out->size > start, is_due = space && *space;
    while (text.at < text.end) {
        uint8_t c = next_byte(&text);
        if (c == ' ') {
            is_due = space && has_begun;
        } else if (c) {
            if (is_due) *to++ = ' ';
            if (c > TEXT || keeps_separators) *to++ = c;
            has_begun = true, is_due = false;
        }
    }
    out->size = (size_t)(to - out->data);
    if (space) *space = is_due;
}

static void put_squeezed(Buffer *out, Bytes text) { put_text(out, 0, text, NULL, false); }

static void put_spaced(Buffer *out, Bytes text) {
    bool space = false;
    put_text(out, out->size, text, &space, false);
}

/* ---- Tables of distinct values ---- */

enum { SLOTS = 1 << 12, PROBES = 8 };

/* Each value ends in a zero byte. One that finds no free slot is added again, so that no input
 * can make this slow. */
typedef struct {
    struct Slot {
        size_t start, stop;
        int32_t number;
    } slots[SLOTS];
    int32_t count;
} Table;

static int32_t number_in(Table *table, Buffer *values, Bytes value) {
    uint32_t hash = hash_of(value);
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        struct Slot *slot = &table->slots[(hash + probe) % SLOTS];
        if (!slot->number) {
            slot->start = values->size, slot->stop = values->size + size_of(value);
            slot->number = table->count + 1;
            break;
        }
        if (are_same(part_of(values, slot->start, slot->stop), value)) return slot->number - 1;
    }
    put_bytes(values, value), put_byte(values, 0);
    return table->count++;
}

/* ---- Tags ---- */

typedef enum { PLAIN, BLOCK, LOOK, ANCHOR, LABEL, FORMAT, IMAGE } Kind;

typedef struct {
    Kind kind;
    uint16_t format;
    bool is_void;
} Tag;

/* The letters of traits.py, sorted. A set of them is a bit for each. */
static const char LETTERS[] = "+-^bcdimsuv";

static uint16_t formats_of(Bytes letters) {
    uint16_t formats = 0;
    for (const uint8_t *p = letters.at; p < letters.end; p++)
        for (int bit = 0; LETTERS[bit]; bit++) formats |= (LETTERS[bit] == *p) << bit;
    return formats;
}

static bool is_among(Bytes tag, const char *tags) {
    for (Bytes rest = bytes_of(tags); rest.at < rest.end;) {
        Bytes each = {rest.at, find(rest, ' ')};
        if (are_same(each, tag)) return true;
        rest.at = each.end + (each.end < rest.end);
    }
    return false;
}

static Tag tag_of(Bytes name) {
    static const char *const formats[][2] = {
        {"b", "b strong"}, {"i", "i em cite dfn var"}, {"u", "u ins"}, {"s", "s strike del"},
        {"c", "code kbd samp tt"}, {"+", "big"}, {"-", "small"}, {"v", "sub"}, {"^", "sup"},
        {"m", "mark"},
    };
    Tag tag = {.is_void = is_among(name, "area basefont bgsound br col embed frame hr img input "
                                         "keygen source track wbr")};
    name.at += starts_with(name, "_");
    if (is_among(name, "a")) tag.kind = ANCHOR;
    else if (is_among(name, "label")) tag.kind = LABEL;
    else if (is_among(name, "img video audio source embed input iframe object")) tag.kind = IMAGE;
    else if (is_among(name, "blockquote dd h1 h2 h3 h4 h5 h6 li option pre td textarea th"))
        tag.kind = LOOK;
    else if (is_among(name, "address article aside body br button caption center details dialog "
                            "dir div dl dt fieldset figcaption figure footer form header hgroup hr "
                            "legend main marquee menu nav ol optgroup p search section select "
                            "summary table tbody text tfoot thead tr ul"))
        tag.kind = BLOCK;
    for (size_t i = 0; !tag.kind && i < sizeof formats / sizeof *formats; i++)
        if (is_among(name, formats[i][1])) tag.kind = FORMAT, tag.format = formats_of(bytes_of(formats[i][0]));
    return tag;
}

/* The first five are an element's names. */
enum { CLASS, ID, ROLE, COLSPAN, ROWSPAN, HREF, SRC, DATA_SRC, SRCSET, ALT, STATE, ATTRIBUTES };

static int attribute_of(Bytes name) {
    static const char names[ATTRIBUTES][16] = {
        "class", "id", "role", "colspan", "rowspan", "href", "src", "data-src", "srcset", "alt",
        "pagetide-state",
    };
    size_t size = size_of(name);
    for (int i = 0; i < ATTRIBUTES && size < sizeof *names; i++)
        if (names[i][0] == *name.at && !names[i][size] && !memcmp(names[i], name.at, size)) return i;
    return ATTRIBUTES;
}

/* Reads them up to the end of the tag. One that is missing keeps its null pointers. */
static void read_attributes(Bytes *markup, Bytes values[ATTRIBUTES + 1]) {
    while (size_of(*markup) > 2 && *markup->at == ' ') {
        Bytes name = {markup->at + 1, find((Bytes){markup->at + 2, markup->end}, '=')};
        if (markup->end - name.end < 2) break;
        Bytes value = {name.end + 2, find((Bytes){name.end + 2, markup->end}, '"')};
        values[attribute_of(name)] = value;
        markup->at = value.end + (value.end < markup->end);
    }
    markup->at += markup->at < markup->end;
}

/* ---- The walk ---- */

/* `link` is where its target is in `Walk.links`, after the separator. It is empty for none. */
typedef struct {
    size_t link, link_end;
    uint16_t formats;
} Style;

/* A link or a label: by its target if it has one, and else by its node. */
typedef struct {
    Bytes target;
    int32_t node;
} Control;

typedef struct {
    int32_t node;
    Kind kind;
    Bytes look;
    Style style;
    Control control;
} Open;

typedef struct {
    Buffer *out, stack, tags, links, scratch;
    Table tag_table, name_table;
    Open open;
    Style last_style;
    /* The control that has just ended, with no text since. */
    Control ended;
    size_t text_start;
    int32_t blocks, last;
    bool parts_links, in_block, space;
} Walk;

static Bytes link_of(Walk *w, Style style) { return part_of(&w->links, style.link, style.link_end); }

static bool has_style(Walk *w, Style style) {
    Style last = w->last_style;
    return style.formats == last.formats && ((style.link == last.link && style.link_end == last.link_end) ||
                                             are_same(link_of(w, style), link_of(w, last)));
}

static void begin_block(Walk *w) {
    if (w->out[FIRSTS].size) put_byte(&w->out[TEXTS], 0), put_byte(&w->out[TRAITS], 0);
    put_int(&w->out[FIRSTS], w->open.node), put_int(&w->out[LASTS], w->open.node);
    w->last = w->open.node, w->blocks++;
    w->text_start = w->out[TEXTS].size, w->space = false, w->last_style = (Style){0};
}

static void read_text(Walk *w, Bytes text) {
    Buffer *traits = &w->out[TRAITS];
    Style style = w->open.style;
    if (is_blank(text)) {
        w->space |= w->in_block && w->out[TEXTS].size > w->text_start;
        return;
    }
    w->ended = (Control){0};
    if (w->in_block) {
        set_int(&w->out[LASTS], count_of(&w->out[LASTS]) - 1, w->last = w->open.node);
    } else {
        begin_block(w), put_bytes(traits, w->open.look), w->in_block = true;
    }
    put_text(&w->out[TEXTS], w->text_start, text, &w->space, true);
    if (style.formats || style.link_end) {
        if (!has_style(w, style)) {
            put_byte(traits, SPAN);
            for (int bit = 0; LETTERS[bit]; bit++)
                if (style.formats >> bit & 1) put_byte(traits, LETTERS[bit]);
            put_bytes(traits, link_of(w, style)), put_byte(traits, TEXT);
        }
        put_squeezed(traits, text);
    }
    w->last_style = style;
}

static void open_control(Walk *w, Bytes target) {
    Control ended = w->ended, own = w->open.control = (Control){target, w->open.node};
    if (target.at) {
        w->open.style.link = w->links.size;
        put_byte(&w->links, LINK), put_squeezed(&w->links, target);
        w->open.style.link_end = w->links.size;
    }
    bool is_same = ended.target.at && own.target.at && are_same(ended.target, own.target);
    if (w->parts_links && ended.node && !is_same) read_text(w, bytes_of(" "));
}

static void open_image(Walk *w, Bytes values[]) {
    Buffer *traits = &w->out[TRAITS];
    Bytes source = values[size_of(values[SRC]) ? SRC : size_of(values[DATA_SRC]) ? DATA_SRC : SRCSET];
    if (!size_of(source) && !size_of(values[ALT])) return;
    begin_block(w), w->in_block = false;
    put_bytes(traits, bytes_of("img\1")), put_spaced(traits, source);
    put_bytes(traits, link_of(w, w->open.style)), put_byte(traits, TEXT);
    put_spaced(traits, values[ALT]);
}

static void close_element(Walk *w) {
    if (w->stack.size < sizeof(Open)) return;
    set_int(&w->out[STOPS], w->open.node - BODY - 1, w->blocks);
    if (w->open.kind == BLOCK || w->open.kind == LOOK) w->in_block = false;
    if ((w->open.kind == ANCHOR || w->open.kind == LABEL) && w->last >= w->open.node)
        w->ended = w->open.control;
    w->stack.size -= sizeof(Open);
    memcpy(&w->open, w->stack.data + w->stack.size, sizeof(Open));
}

static void open_element(Walk *w, Bytes *markup) {
    Buffer *out = w->out;
    Bytes name = {markup->at, markup->at}, values[ATTRIBUTES + 1] = {0};
    while (name.end < markup->end && *name.end != ' ' && *name.end != '>') name.end++;
    markup->at = name.end;
    read_attributes(markup, values);

    int32_t number = number_in(&w->tag_table, &out[TAGS], name);
    Tag tag;
    if ((size_t)number < w->tags.size / sizeof tag) tag = ((Tag *)w->tags.data)[number];
    else tag = tag_of(name), put(&w->tags, &tag, sizeof tag);
    w->scratch.size = 0;
    for (int i = CLASS; i <= ROWSPAN; i++) put_bytes(&w->scratch, values[i]), put_byte(&w->scratch, '"');
    Bytes names = part_of(&w->scratch, 0, w->scratch.size);
    put_int(&out[NAME_NUMBERS], number_in(&w->name_table, &out[NAMES], names));
    put_int(&out[TAG_NUMBERS], number), put_int(&out[PARENTS], w->open.node);
    put_int(&out[STARTS], w->blocks), put_int(&out[STOPS], w->blocks);

    put(&w->stack, &w->open, sizeof(Open));
    w->open.node = BODY + count_of(&out[PARENTS]), w->open.kind = tag.kind;
    w->open.style.formats |= tag.format | formats_of(values[STATE]);
    if (tag.kind == BLOCK || tag.kind == LOOK) w->in_block = false;
    if (tag.kind == LOOK) w->open.look = name;
    if (tag.kind == ANCHOR) open_control(w, values[HREF]);
    if (tag.kind == LABEL) open_control(w, (Bytes){0});
    if (tag.kind == IMAGE) open_image(w, values);
    if (tag.is_void) close_element(w);
}

static void skip_past(Bytes *markup, const char *end) {
    while ((markup->at = find(*markup, *end)) < markup->end && !starts_with(*markup, end)) markup->at++;
    if (markup->at < markup->end) markup->at += strlen(end);
}

Outcome cut(Bytes markup, int32_t blocks, bool parts_links, int64_t room, Buffer out[COLUMNS]) {
    Walk *w = size_of(markup) < INT32_MAX ? calloc(1, sizeof *w) : NULL;
    if (!w) return NO_MEMORY;
    w->out = out, w->blocks = blocks, w->parts_links = parts_links, w->open.node = BODY;
    while (markup.at < markup.end && (int64_t)out[TRAITS].size <= room) {
        Bytes text = {markup.at, find(markup, '<')};
        if (size_of(text)) markup.at = text.end, read_text(w, text);
        else if (starts_with(markup, "</")) skip_past(&markup, ">"), close_element(w);
        else if (starts_with(markup, "<!--")) markup.at += 4, skip_past(&markup, "-->");
        else if (starts_with(markup, "<?")) skip_past(&markup, ">");
        else markup.at++, open_element(w, &markup);
    }
    Outcome outcome = (int64_t)out[TRAITS].size <= room ? DONE : GAVE_UP;
    Buffer own[] = {w->stack, w->tags, w->links, w->scratch};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
        outcome = own[i].has_failed ? NO_MEMORY : outcome;
        free(own[i].data);
    }
    free(w);
    return outcome;
}
