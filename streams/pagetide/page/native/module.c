/* The kernel's functions as Python calls them. No other file knows of Python. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernel.h"

static Bytes bytes_in(Py_buffer *view) {
    const uint8_t *data = view->len ? view->buf : (const uint8_t *)"";
    return (Bytes){data, data + view->len};
}

/* A tuple of the buffers' bytes, or None if the function gave up. It frees input and output. */
static PyObject *result_of(Outcome outcome, Py_buffer *input, Buffer *out, int count) {
    for (int i = 0; i < count; i++) outcome = out[i].has_failed ? NO_MEMORY : outcome;
    PyObject *result = outcome == DONE      ? PyTuple_New(count)
                       : outcome == GAVE_UP ? Py_NewRef(Py_None)
                                            : PyErr_NoMemory();
    for (int i = 0; i < count; i++) {
        if (result && outcome == DONE) {
            PyObject *bytes = PyBytes_FromStringAndSize((char *)out[i].data, out[i].size);
            if (bytes) PyTuple_SET_ITEM(result, i, bytes);
            else Py_CLEAR(result);
        }
        free(out[i].data);
    }
    PyBuffer_Release(input);
    return result;
}

static PyObject *call_cut(PyObject *module, PyObject *arguments) {
    Py_buffer markup;
    Buffer out[COLUMNS] = {0};
    int has_title, parts_links;
    long long room;
    if (!PyArg_ParseTuple(arguments, "y*ppL", &markup, &has_title, &parts_links, &room)) return NULL;
    return result_of(cut(bytes_in(&markup), has_title, parts_links, room, out), &markup, out, COLUMNS);
}

static PyObject *call_gate(PyObject *module, PyObject *arguments) {
    Py_buffer html;
    Buffer out = {0};
    if (!PyArg_ParseTuple(arguments, "y*", &html)) return NULL;
    return result_of(gate(bytes_in(&html), &out), &html, &out, 1);
}

static PyObject *call_word_ids(PyObject *module, PyObject *arguments) {
    Py_buffer texts;
    Buffer out[2] = {0};
    if (!PyArg_ParseTuple(arguments, "y*", &texts)) return NULL;
    return result_of(word_ids(bytes_in(&texts), &out[0], &out[1]), &texts, out, 2);
}

static PyMethodDef functions[] = {
    {"cut", call_cut, METH_VARARGS, NULL},
    {"gate", call_gate, METH_VARARGS, NULL},
    {"word_ids", call_word_ids, METH_VARARGS, NULL},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_kernel", NULL, 0, functions};

PyMODINIT_FUNC PyInit__kernel(void) { return PyModuleDef_Init(&definition); }
