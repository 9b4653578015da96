/* The gate: a page's bytes without what no reader looks at. Two pages that leave the same bytes
 * here read the same, so the second need not be parsed. The bytes are only for hashing.
 *
 * Left out are the text of scripts, styles and comments, and some attributes. To find
 * them, this follows the tokenizer of the HTML standard. That tokenizer is told by the tree builder
 * whether a tag such as <style> begins raw text. There is no tree here, so the gate gives up
 * wherever the answer could make a difference and is not certain. */

#include "kernel.h"

enum { LONGEST_NAME = 32, MOST_OPEN = 64 };

/* In lower case between two spaces, for looking it up in a list. A longer one is in no list. */
typedef struct {
    char text[LONGEST_NAME + 3];
} Name;

typedef struct {
    Bytes html;
    const uint8_t *kept_from;
    Buffer *out;
    /* The open elements from an outermost <svg> or <math> inwards. */
    Name foreign[MOST_OPEN];
    int depth;
    bool in_select, has_template;
} Gate;

static bool is_space(uint8_t c) { return c == ' ' || c == '\n' || c == '\t' || c == '\f' || c == '\r'; }
static bool ends_name(uint8_t c) { return is_space(c) || c == '/' || c == '>'; }
static bool is_letter(uint8_t c) { return (uint8_t)((c | 32) - 'a') < 26; }
static char lower(uint8_t c) { return (char)(is_letter(c) ? c | 32 : c ? c : '?'); }

static Name name_of(Bytes bytes) {
    Name name = {" "};
    size_t size = size_of(bytes) <= LONGEST_NAME ? size_of(bytes) : 0;
    for (size_t i = 0; i < size; i++) name.text[i + 1] = lower(bytes.at[i]);
    name.text[size + 1] = ' ';
    return name;
}

static bool is_among(const Name *name, const char *names) { return strstr(names, name->text); }
static bool is(const Name *name, const char *other) { return !strcmp(name->text, other); }

static bool starts_like(Bytes bytes, const char *text, size_t size) {
    if (size_of(bytes) < size) return false;
    for (size_t i = 0; i < size; i++)
        if (lower(bytes.at[i]) != text[i]) return false;
    return true;
}

static bool mentions(Bytes bytes, const char *text) {
    for (; bytes.at < bytes.end; bytes.at++)
        if (starts_like(bytes, text, strlen(text))) return true;
    return false;
}

/* Leaves out these bytes, which lie after all that were left out before. */
static void drop(Gate *g, const uint8_t *start, const uint8_t *stop) {
    put_bytes(g->out, (Bytes){g->kept_from, start});
    g->kept_from = stop;
}

/* ---- Tags ---- */

typedef struct {
    Name name;
    bool closes_itself;
    /* Whether it is a <link>, <meta>, <script> or <style> that nothing looks into. */
    bool is_inert;
    bool is_hidden_input;
} Tag;

/* Moves past the next attribute. False at the tag's end, or the input's. */
static inline bool next_attribute(Bytes *rest, Bytes *name, Bytes *value) {
    const uint8_t *p = rest->at, *end = rest->end;
    while (p < end && (is_space(*p) || *p == '/')) p++;
    if (p == end || *p == '>') return *name = (Bytes){p, p}, false;
    for (name->at = p++; p < end && !ends_name(*p) && *p != '=';) p++;
    name->end = rest->at = p, *value = (Bytes){p, p};
    while (p < end && is_space(*p)) p++;
    if (p == end || *p != '=') return true;
    for (p++; p < end && is_space(*p);) p++;
    if (p < end && (*p == '"' || *p == '\'')) {
        *value = (Bytes){p + 1, find((Bytes){p + 1, end}, *p)};
        rest->at = value->end + (value->end < end);
    } else {
        for (value->at = p; p < end && !is_space(*p) && *p != '>';) p++;
        value->end = rest->at = p;
    }
    return true;
}

static bool is_named(Bytes name, const char *text) {
    return size_of(name) == strlen(text) && starts_like(name, text, strlen(text));
}

/* Whether an attribute may make a reader or the parser look into an element that is never shown. */
static bool draws_attention(Bytes name, Bytes value) {
    bool is_escaped = find(value, '&') < value.end;
    if (is_named(name, "type")) return is_escaped || mentions(value, "ld+json");
    if (is_named(name, "property")) return is_escaped || mentions(value, "schema:");
    return is_named(name, "itemprop") || is_named(name, "http-equiv") || is_named(name, "charset") ||
           (starts_like(name, "aria-", 5) && !is_named(name, "aria-hidden")) || mentions(name, "target");
}

static void inspect(Tag *tag, Bytes attributes) {
    Bytes name, value;
    bool is_input = is(&tag->name, " input ");
    tag->is_inert = !is_input;
    while (next_attribute(&attributes, &name, &value)) {
        tag->is_inert = tag->is_inert && !draws_attention(name, value);
        if (is_input && is_named(name, "type")) {
            tag->is_hidden_input = is_named(value, "hidden");
            return;
        }
    }
}

static bool is_unread(const Tag *tag, Bytes name) {
    if (starts_like(name, "data-", 5)) {
        Name whole = name_of(name);
        if (is_among(&whole, " data-src data-target data-bs-target data-toggle data-bs-toggle ")) return false;
    } else if (!is_named(name, "nonce")) {
        return tag->is_hidden_input && is_named(name, "value");
    }
    /* The tree builder counts these elements as alike if all their attributes are. */
    return !is_among(&tag->name, " b big code em font i nobr s small strike strong tt u ");
}

/* From the tag's name to past its end. In foreign content, any element may hold others. */
static bool read_tag(Gate *g, Tag *tag) {
    Bytes rest = g->html, name, value;
    while (rest.at < rest.end && !ends_name(*rest.at)) rest.at++;
    const uint8_t *attributes = rest.at;
    *tag = (Tag){name_of((Bytes){g->html.at, attributes})};
    if (!g->depth && rest.at - g->html.at > 3 && is_among(&tag->name, " input link meta script style "))
        inspect(tag, rest);
    for (const uint8_t *before = rest.at; next_attribute(&rest, &name, &value); before = rest.at) {
        /* A mark takes its place, so that its neighbours can't be read as one attribute. */
        if (!tag->is_inert && is_unread(tag, name)) drop(g, before, rest.at), put(g->out, " -=''", 5);
    }
    if (name.at == rest.end) return false;
    if (tag->is_inert) drop(g, attributes, name.at);
    tag->closes_itself = name.at > rest.at && name.at[-1] == '/';
    g->html.at = name.at + 1;
    return true;
}

/* ---- Raw text ---- */

static bool is_tag_at(Bytes bytes, const Name *name) {
    size_t size = strlen(name->text) - 2;
    return size_of(bytes) > size && starts_like(bytes, name->text + 1, size) && ends_name(bytes.at[size]);
}

/* Moves to the end tag. In foreign content the text is not raw, which is the same only if it holds
 * no tag. In a script, "<!--" and then "<script" make the next end tag count for nothing. */
static bool read_raw_text(Gate *g, const Tag *tag) {
    bool is_script = is(&tag->name, " script "), is_escaped = false;
    if (g->in_select || (g->depth && tag->closes_itself)) return false;
    for (Bytes rest = g->html; (rest.at = find(rest, '<')) < rest.end; rest.at++) {
        if (starts_with(rest, "</") && is_tag_at((Bytes){rest.at + 2, rest.end}, &tag->name)) {
            if (tag->is_inert) drop(g, g->html.at, rest.at);
            g->html.at = rest.at;
            return true;
        }
        if (g->depth || (is_escaped && is_tag_at((Bytes){rest.at + 1, rest.end}, &tag->name))) return false;
        is_escaped |= is_script && starts_with(rest, "<!--");
    }
    return false;
}

/* ---- The walk ---- */

/* Foreign content has surely ended only if each of its elements was closed in turn, and none of
 * those that go back to HTML held another. */
static bool open_element(Gate *g, const Tag *tag) {
    const Name *name = &tag->name;
    if (g->depth && is_among(&g->foreign[g->depth - 1],
                             " annotation-xml desc foreignobject mi mn mo ms mtext title "))
        return false;
    if ((g->depth || is(name, " svg ") || is(name, " math ")) && !tag->closes_itself) {
        if (g->depth == MOST_OPEN || is(name, "  ")) return false;
        g->foreign[g->depth++] = *name;
    }
    if (!strchr("cfinpstx", name->text[1]) || is(name, " span ")) return true;
    /* In these the tree builder may ignore a tag that begins raw text. */
    g->in_select |= is(name, " select "), g->has_template |= is(name, " template ");
    if (is_among(name, " frameset plaintext ") || (g->has_template && is(name, " col "))) return false;
    if (g->in_select && (g->depth || is(name, " template "))) return false;
    return !is_among(name, " iframe noembed noframes noscript script style textarea title xmp ") ||
           read_raw_text(g, tag);
}

static bool close_element(Gate *g, const Tag *tag) {
    if (g->depth) return is(&tag->name, g->foreign[--g->depth].text);
    g->in_select &= !is(&tag->name, " select ");
    return true;
}

static bool read_comment(Gate *g) {
    const uint8_t *start = g->html.at += 4;
    for (Bytes rest = g->html; (rest.at = find(rest, '>')) < rest.end; rest.at++) {
        bool has_ended = !memcmp(rest.at - 2, "--", 2) || (rest.at - start >= 3 && !memcmp(rest.at - 3, "--!", 3));
        if (has_ended) return drop(g, start, g->html.at = rest.at + 1), true;
    }
    return false;
}

static bool read_markup(Gate *g) {
    Bytes html = g->html;
    Tag tag;
    bool is_end = starts_with(html, "</");
    if (size_of(html) > 1u + is_end && is_letter(html.at[1 + is_end])) {
        g->html.at += 1 + is_end;
        return read_tag(g, &tag) && (is_end ? close_element : open_element)(g, &tag);
    }
    if (starts_with(html, "<!--")) return read_comment(g);
    if (starts_with(html, "<![") && g->depth) return false;
    /* A doctype, or what the standard calls a bogus comment; and else the sign is plain text. */
    bool is_other = is_end || starts_with(html, "<!") || starts_with(html, "<?");
    g->html.at = is_other ? find(html, '>') : html.at + 1;
    return true;
}

Outcome gate(Bytes html, Buffer *out) {
    Gate g = {.html = html, .kept_from = html.at, .out = out};
    reserve(out, size_of(html));
    while ((g.html.at = find(g.html, '<')) < html.end)
        if (!read_markup(&g)) return GAVE_UP;
    drop(&g, html.end, html.end);
    return DONE;
}
