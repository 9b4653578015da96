/* The loops over every node and character of a page. Each function has a twin in Python, named in
 * _kernel.pyi, which says what the result must be. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>

/* As in traits.py, snapshot.py and readers/html/blocks.py. */
enum { SPAN = 1, LINK = 2, TEXT = 3 };
enum { BODY = 1 };
enum { K_BLOCK, K_LOOK, K_LINK, K_FORMAT, K_IMAGE, K_PLAIN };

/* Snapshots share their numbers and tags up to these many, which saves memory and cache misses. */
enum { SHARED_NUMBERS = 1 << 14, SHARED_TAGS = 1 << 10 };

static PyObject *Element, *Text, *normalize, *shared_numbers[SHARED_NUMBERS], *shared_tags;
static PyObject *s_attr, *s_class, *s_data, *s_descendants, *s_empty, *s_id, *s_nfc, *s_role, *s_tag;

/* ---- Growing arrays ---- */

typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

/* Room for `more` bytes at the end, which the caller adds to `size`. */
static void *reserve(Buffer *buffer, size_t more) {
    if (!buffer->data || more > buffer->capacity - buffer->size) {
        size_t capacity = 2 * buffer->size + more + 1024;
        char *data = PyMem_Realloc(buffer->data, capacity);
        if (!data) return PyErr_NoMemory();
        buffer->data = data, buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

static int put(Buffer *buffer, const void *data, size_t size) {
    void *end = reserve(buffer, size);
    if (!end) return -1;
    memcpy(end, data, size);
    buffer->size += size;
    return 0;
}

static int put_character(Buffer *buffer, Py_UCS4 c) { return put(buffer, &c, sizeof c); }

static int is_string(PyObject *value) {
    if (value && !PyUnicode_Check(value)) PyErr_SetString(PyExc_TypeError, "expected a str");
    return value && PyUnicode_Check(value);
}

static int put_string(Buffer *buffer, PyObject *text) {
    if (!is_string(text)) return -1;
    Py_ssize_t length = PyUnicode_GET_LENGTH(text);
    Py_UCS4 *end = reserve(buffer, 4 * (size_t)length);
    if (!end || !PyUnicode_AsUCS4(text, end, length, 0)) return -1;
    buffer->size += 4 * (size_t)length;
    return 0;
}

/* The characters in `buffer`, which is left empty. */
static PyObject *take_string(Buffer *buffer) {
    Py_ssize_t length = buffer->size / 4;
    buffer->size = 0;
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, buffer->data, length);
}

/* Appends a new reference, or passes on the failure to make it. */
static int append_new(PyObject *list, PyObject *item) {
    int failed = !item || PyList_Append(list, item) < 0;
    Py_XDECREF(item);
    return -failed;
}

/* ---- Text ---- */

static int is_unseen(Py_UCS4 c) {
    return c == 0xad || c == 0x200b || c == 0x2060 || c == 0xfeff || c == 0x200e || c == 0x200f;
}

static int is_blank(PyObject *text) {
    for (Py_ssize_t i = 0; i < PyUnicode_GET_LENGTH(text); i++)
        if (!Py_UNICODE_ISSPACE(PyUnicode_READ_CHAR(text, i))) return 0;
    return 1;
}

/* Like `take_string`, but as `tidy` gives it, or else with no spaces at all. */
static PyObject *take_tidy(Buffer *buffer, int keeps_spaces) {
    Py_UCS4 *characters = (Py_UCS4 *)buffer->data, highest = 0;
    size_t kept = 0;
    int after_space = 0;
    for (size_t i = 0; i < buffer->size / 4; i++) {
        Py_UCS4 c = characters[i];
        if (Py_UNICODE_ISSPACE(c)) {
            after_space = keeps_spaces && kept;
        } else if (c < 0xad || !is_unseen(c)) {
            if (after_space) characters[kept++] = ' ';
            characters[kept++] = c, highest |= c, after_space = 0;
        }
    }
    buffer->size = 4 * kept;
    PyObject *text = take_string(buffer);
    if (text && highest > 0xff)
        Py_SETREF(text, PyObject_CallFunctionObjArgs(normalize, s_nfc, text, NULL));
    return text;
}

/* Adds `text` as `squeezed` gives it. */
static int put_squeezed(Buffer *buffer, Buffer *scratch, PyObject *text) {
    PyObject *bare = put_string(scratch, text) < 0 ? NULL : take_tidy(scratch, 0);
    size_t kept = buffer->size / 4;
    int failed = put_string(buffer, bare);
    Py_XDECREF(bare);
    Py_UCS4 *characters = (Py_UCS4 *)buffer->data;
    for (size_t i = kept; i < buffer->size / 4; i++)
        if (characters[i] < SPAN || characters[i] > TEXT) characters[kept++] = characters[i];
    buffer->size = 4 * kept;
    return failed;
}

/* ---- A body's nodes as MessagePack ---- */

/* `codes` are for a value below `small`, and for one of 8 (or 0: there is none), 16 and 32 bits. */
static int pack_size(Buffer *out, size_t value, size_t small, const uint8_t codes[4]) {
    int form = value < small ? 0 : value <= 0xff && codes[1] ? 1 : value <= 0xffff ? 2 : 3;
    int width = form == 3 ? 4 : form;
    uint8_t bytes[5] = {codes[form] | (form ? 0 : value)};
    for (int i = 0; i < width; i++) bytes[width - i] = (uint8_t)(value >> 8 * i);
    return put(out, bytes, 1 + width);
}

static const uint8_t STRING[] = {0xa0, 0xd9, 0xda, 0xdb}, INTEGER[] = {0, 0xcc, 0xcd, 0xce},
                     ARRAY[] = {0x90, 0, 0xdc, 0xdd};

static int pack_attribute(Buffer *out, PyObject *node, PyObject *name) {
    Py_ssize_t size;
    PyObject *text = PyObject_GetAttr(node, name);
    const char *bytes = text ? PyUnicode_AsUTF8AndSize(text, &size) : NULL;
    int failed = !bytes || pack_size(out, size, 32, STRING) < 0 || put(out, bytes, size) < 0;
    Py_XDECREF(text);
    return -failed;
}

static int pack_node(Buffer *out, PyObject *node) {
    if ((PyObject *)Py_TYPE(node) == Text) return pack_attribute(out, node, s_data);
    if ((PyObject *)Py_TYPE(node) != Element) return pack_size(out, 0, 32, STRING);
    Py_ssize_t children = PyObject_Size(node);
    if (children < 0 || pack_size(out, 2, 16, ARRAY) < 0 || pack_attribute(out, node, s_tag) < 0)
        return -1;
    return pack_size(out, children, 128, INTEGER);
}

static PyObject *descendants(PyObject *body) {
    PyObject *nodes = PyObject_GetAttr(body, s_descendants);
    if (nodes) Py_SETREF(nodes, PyObject_GetIter(nodes));
    return nodes;
}

static PyObject *packed_tokens(PyObject *module, PyObject *body) {
    Buffer items = {0}, whole = {0};
    size_t count = 0;
    PyObject *nodes = descendants(body), *node, *result = NULL;
    for (int failed = !nodes; !failed && (node = PyIter_Next(nodes)); count++) {
        failed = pack_node(&items, node);
        Py_DECREF(node);
    }
    if (!PyErr_Occurred() && !pack_size(&whole, count, 16, ARRAY) &&
        (!count || !put(&whole, items.data, items.size)))
        result = PyBytes_FromStringAndSize(whole.data, whole.size);
    Py_XDECREF(nodes);
    PyMem_Free(items.data), PyMem_Free(whole.data);
    return result;
}

/* ---- A body's blocks ---- */

enum { TEXTS, TRAITS, FIRSTS, LASTS, PARENTS, TAGS, LABELS, STARTS, STOPS, COLUMNS };

/* An open element. It owns `style` and `control`, and `node` and `look` are borrowed. */
typedef struct {
    PyObject *node, *look, *style, *control;
    Py_ssize_t number, left;
    long kind;
} Open;

typedef struct {
    PyObject *columns[COLUMNS], *links, *images, *named, *states;
    PyObject *kinds, *formats, *formatted, *picture, *label;
    int parts_links;
    Py_ssize_t room;

    Buffer stack, text, mark, scratch;
    PyObject *numbers, *blocks, *last_style, *ended;
    Py_ssize_t link, image, name, pictures, last, count;
    int in_block, has_text;
} Walk;

static PyObject *number(Py_ssize_t value) {
    if (value >= SHARED_NUMBERS) return PyLong_FromSsize_t(value);
    if (!shared_numbers[value]) shared_numbers[value] = PyLong_FromSsize_t(value);
    return Py_XNewRef(shared_numbers[value]);
}

static PyObject *tag_of(PyObject *element) {
    PyObject *tag = PyObject_GetAttr(element, s_tag), *known;
    if (tag && (known = PyDict_GetItem(shared_tags, tag))) {
        Py_SETREF(tag, Py_NewRef(known));
    } else if (tag && PyObject_Length(tag) < 32 && PyDict_Size(shared_tags) < SHARED_TAGS &&
               PyDict_SetItem(shared_tags, tag, tag) < 0) {
        Py_CLEAR(tag);
    }
    return tag;
}

static Open *top(Walk *w) { return (Open *)(w->stack.data + w->stack.size) - 1; }

static int is_same(PyObject *a, PyObject *b) { return PyObject_RichCompareBool(a, b, Py_EQ); }

static int end_text(Walk *w) {
    if (!w->has_text) return 0;
    w->has_text = 0;
    if (append_new(w->columns[TEXTS], take_tidy(&w->text, 1)) < 0) return -1;
    return append_new(w->columns[TRAITS], take_string(&w->mark));
}

static int begin_block(Walk *w, Open *open) {
    if (end_text(w) < 0 || PyList_Append(w->columns[FIRSTS], open->node) < 0 ||
        PyList_Append(w->columns[LASTS], open->node) < 0)
        return -1;
    w->last = open->number;
    Py_SETREF(w->blocks, number(++w->count));
    return w->blocks ? 0 : -1;
}

static int spend_room(Walk *w, PyObject *style) {
    if ((w->room -= PyUnicode_GET_LENGTH(style)) >= 0) return 0;
    PyErr_SetNone(PyExc_OverflowError);
    return -1;
}

static int read_text(Walk *w, PyObject *text) {
    Open *open = top(w);
    if (!is_string(text)) return -1;
    if (is_blank(text)) return w->in_block ? put_string(&w->text, text) : 0;
    Py_CLEAR(w->ended);
    if (w->in_block) {
        w->last = open->number;
        if (PyList_SetItem(w->columns[LASTS], w->count - 1, Py_NewRef(open->node)) < 0) return -1;
    } else {
        if (begin_block(w, open) < 0 || put_string(&w->mark, open->look) < 0) return -1;
        w->in_block = w->has_text = 1;
        Py_SETREF(w->last_style, Py_NewRef(s_empty));
    }
    if (put_string(&w->text, text) < 0) return -1;
    if (PyUnicode_GET_LENGTH(open->style)) {
        if (!is_same(open->style, w->last_style) &&
            (spend_room(w, open->style) < 0 || put_character(&w->mark, SPAN) < 0 ||
             put_string(&w->mark, open->style) < 0 || put_character(&w->mark, TEXT) < 0))
            return -1;
        if (put_squeezed(&w->mark, &w->scratch, text) < 0) return -1;
    }
    Py_SETREF(w->last_style, Py_NewRef(open->style));
    return 0;
}

static int set_style(Open *open, PyObject *style) {
    if (!is_string(style)) return Py_XDECREF(style), -1;
    Py_SETREF(open->style, style);
    return 0;
}

static int add_formats(Walk *w, Open *open, PyObject *letters) {
    if (!letters) return 0;
    return set_style(open, PyObject_CallFunctionObjArgs(w->formatted, open->style, letters, NULL));
}

static int open_link(Walk *w, Open *open, PyObject *tag) {
    int is_anchor = !PyUnicode_CompareWithASCIIString(tag, "a");
    PyObject *target = is_anchor ? PyList_GetItem(w->links, w->link++) : Py_None;
    if (!target) return -1;
    if (target != Py_None) {
        Buffer style = {0};
        int failed = 0;
        for (Py_ssize_t i = 0; i < PyUnicode_GET_LENGTH(open->style) && !failed; i++) {
            if (PyUnicode_READ_CHAR(open->style, i) == LINK) break;
            failed = put_character(&style, PyUnicode_READ_CHAR(open->style, i));
        }
        failed = failed || put_character(&style, LINK) < 0 ||
                 put_squeezed(&style, &w->scratch, target) < 0 ||
                 set_style(open, take_string(&style)) < 0;
        PyMem_Free(style.data);
        if (failed) return -1;
    }
    open->control = Py_NewRef(target == Py_None ? open->node : target);
    int is_parted = w->parts_links && w->in_block && w->ended && !is_same(w->ended, open->control);
    return is_parted ? put_character(&w->text, ' ') : 0;
}

static int open_image(Walk *w, Open *open) {
    PyObject *image = PyList_GetItem(w->images, w->image++);
    if (!image || image == Py_None) return image ? 0 : -1;
    if (spend_room(w, open->style) < 0 || begin_block(w, open) < 0) return -1;
    w->in_block = 0, w->pictures++;
    if (PyList_Append(w->columns[TEXTS], s_empty) < 0) return -1;
    PyObject *traits = PyObject_CallFunctionObjArgs(w->picture, image, open->style, NULL);
    return append_new(w->columns[TRAITS], traits);
}

static PyObject *label_of(Walk *w, PyObject *element) {
    PyObject *names[] = {s_class, s_id, s_role}, *values[] = {NULL, Py_None, Py_None}, *label = NULL;
    int is_named = w->name < PyList_GET_SIZE(w->named) &&
                   is_same(element, PyList_GET_ITEM(w->named, w->name));
    int wanted = is_named ? 3 : 1, found = 0;
    w->name += is_named;
    while (found < wanted &&
           (values[found] = PyObject_CallMethodOneArg(element, s_attr, names[found])))
        found++;
    if (found == wanted) {
        int is_bare = !is_named && values[0] == Py_None;
        label = is_bare ? Py_NewRef(s_empty) : PyObject_Vectorcall(w->label, values, 3, NULL);
    }
    while (found) Py_DECREF(values[--found]);
    return label;
}

static int open_element(Walk *w, PyObject *element) {
    PyObject **columns = w->columns;
    Open *outer = top(w), own = {.look = outer->look, .number = PyList_GET_SIZE(columns[TAGS])};
    if ((own.left = PyObject_Size(element)) < 0 ||
        append_new(w->numbers, own.node = number(own.number)) < 0 ||
        append_new(columns[TAGS], tag_of(element)) < 0 ||
        append_new(columns[LABELS], label_of(w, element)) < 0 ||
        PyList_Append(columns[PARENTS], outer->node) < 0 ||
        PyList_Append(columns[STARTS], w->blocks) < 0 ||
        PyList_Append(columns[STOPS], w->blocks) < 0)
        return -1;
    PyObject *tag = PyList_GET_ITEM(columns[TAGS], own.number), *kind;
    own.style = outer->style;
    if (!is_string(tag) || put(&w->stack, &own, sizeof own) < 0) return -1;
    Py_INCREF(own.style);

    Open *open = top(w);
    open->kind = (kind = PyDict_GetItem(w->kinds, tag)) ? PyLong_AsLong(kind) : K_PLAIN;
    if (add_formats(w, open, PyDict_GetItem(w->states, open->node)) < 0) return -1;
    if (open->kind <= K_LOOK) w->in_block = 0;
    if (open->kind == K_LOOK) open->look = tag;
    if (open->kind == K_LINK) return open_link(w, open, tag);
    if (open->kind == K_FORMAT) return add_formats(w, open, PyDict_GetItem(w->formats, tag));
    return open->kind == K_IMAGE ? open_image(w, open) : 0;
}

static void pop(Walk *w) {
    Py_DECREF(top(w)->style);
    Py_XDECREF(top(w)->control);
    w->stack.size -= sizeof(Open);
}

static int read_node(Walk *w, PyObject *node) {
    top(w)->left--;
    if ((PyObject *)Py_TYPE(node) == Text) {
        PyObject *text = PyObject_GetAttr(node, s_data);
        int failed = read_text(w, text);
        Py_XDECREF(text);
        if (failed) return -1;
    } else if ((PyObject *)Py_TYPE(node) == Element && open_element(w, node) < 0) {
        return -1;
    }
    /* The body's own count never runs out, so the stack is never empty. */
    for (Open *open; !(open = top(w))->left; pop(w)) {
        if (PyList_SetItem(w->columns[STOPS], open->number, Py_NewRef(w->blocks)) < 0) return -1;
        if (open->kind <= K_LOOK) w->in_block = 0;
        if (open->kind == K_LINK && w->last >= open->number)
            Py_XSETREF(w->ended, Py_NewRef(open->control));
    }
    return 0;
}

static PyObject *add_blocks(PyObject *module, PyObject *arguments) {
    Walk walk = {0}, *w = &walk;
    PyObject *body, *lists, *node;
    if (!PyArg_ParseTuple(arguments, "OO!O!O!O!O!pn(O!O!OOO)", &body, &PyTuple_Type, &lists,
                          &PyList_Type, &w->links, &PyList_Type, &w->images, &PyList_Type,
                          &w->named, &PyDict_Type, &w->states, &w->parts_links, &w->room,
                          &PyDict_Type, &w->kinds, &PyDict_Type, &w->formats, &w->formatted,
                          &w->picture, &w->label))
        return NULL;
    for (int i = 0; i < COLUMNS; i++)
        if (!(w->columns[i] = PyTuple_GetItem(lists, i)) || PyList_Size(w->columns[i]) < 0)
            return NULL;

    Open root = {.look = s_empty, .style = s_empty, .number = BODY, .left = PY_SSIZE_T_MAX};
    PyObject *nodes = NULL;
    w->count = PyList_GET_SIZE(w->columns[TEXTS]);
    w->last_style = Py_NewRef(s_empty);
    int failed = !(nodes = descendants(body)) || !(w->numbers = PyList_New(0)) ||
                 !(w->blocks = PyLong_FromSsize_t(w->count)) ||
                 append_new(w->numbers, root.node = PyLong_FromLong(BODY)) < 0 ||
                 put(&w->stack, &root, sizeof root) < 0;
    if (!failed) Py_INCREF(root.style);
    while (!failed && (node = PyIter_Next(nodes))) {
        failed = read_node(w, node);
        Py_DECREF(node);
    }
    failed = failed || PyErr_Occurred() || end_text(w) < 0;

    while (w->stack.size) pop(w);
    PyObject *owned[] = {nodes, w->numbers, w->blocks, w->last_style, w->ended};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(owned); i++) Py_XDECREF(owned[i]);
    Buffer buffers[] = {w->stack, w->text, w->mark, w->scratch};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(buffers); i++) PyMem_Free(buffers[i].data);
    return failed ? NULL : PyLong_FromSsize_t(w->pictures);
}

/* ---- The module ---- */

static PyMethodDef functions[] = {
    {"add_blocks", add_blocks, METH_VARARGS, NULL},
    {"packed_tokens", packed_tokens, METH_O, NULL},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_kernel", NULL, -1, functions};

static PyObject *imported(const char *module, const char *name) {
    PyObject *found = PyImport_ImportModule(module);
    if (found) Py_SETREF(found, PyObject_GetAttrString(found, name));
    return found;
}

PyMODINIT_FUNC PyInit__kernel(void) {
    struct {
        PyObject **string;
        const char *text;
    } names[] = {{&s_attr, "attr"}, {&s_class, "class"}, {&s_data, "data"},
                 {&s_empty, ""},    {&s_id, "id"},       {&s_descendants, "descendants"},
                 {&s_nfc, "NFC"},   {&s_role, "role"},   {&s_tag, "tag"}};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(names); i++)
        if (!(*names[i].string = PyUnicode_InternFromString(names[i].text))) return NULL;
    if (!(Element = imported("turbohtml", "Element")) || !(Text = imported("turbohtml", "Text")) ||
        !(normalize = imported("pagetide.page.text", "normalized")) || !(shared_tags = PyDict_New()))
        return NULL;
    return PyModule_Create(&definition);
}
