/* Bytes to read, and bytes being written. */

#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const uint8_t *at, *end;
} Bytes;

static inline size_t size_of(Bytes bytes) { return (size_t)(bytes.end - bytes.at); }

static inline Bytes bytes_of(const char *text) {
    return (Bytes){(const uint8_t *)text, (const uint8_t *)text + strlen(text)};
}

static inline bool are_same(Bytes a, Bytes b) {
    return size_of(a) == size_of(b) && (!size_of(a) || !memcmp(a.at, b.at, size_of(a)));
}

static inline bool starts_with(Bytes bytes, const char *text) {
    return size_of(bytes) >= strlen(text) && !memcmp(bytes.at, text, strlen(text));
}

/* The first `byte`, or else the end. */
static inline const uint8_t *find(Bytes bytes, uint8_t byte) {
    const uint8_t *found = bytes.at < bytes.end ? memchr(bytes.at, byte, size_of(bytes)) : NULL;
    return found ? found : bytes.end;
}

static inline uint32_t hash_of(Bytes bytes) {
    uint64_t hash = size_of(bytes), word;
    for (; size_of(bytes) >= 8; bytes.at += 8) {
        memcpy(&word, bytes.at, 8);
        hash = ((hash ^ word) * 0x9E3779B97F4A7C15u), hash ^= hash >> 29;
    }
    while (bytes.at < bytes.end) hash = (hash ^ *bytes.at++) * 0x9E3779B97F4A7C15u;
    return (uint32_t)(hash >> 32);
}

/* Once memory has run out a buffer takes no more, so callers need to check only at the end. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool has_failed;
} Buffer;

/* Room for `more` bytes at the end, which the caller adds to `size`; or NULL. */
static inline uint8_t *reserve(Buffer *buffer, size_t more) {
    if (!buffer->has_failed && (!buffer->data || more > buffer->capacity - buffer->size)) {
        size_t capacity = 2 * buffer->size + more + 4096;
        uint8_t *data = realloc(buffer->data, capacity);
        if (data) buffer->data = data, buffer->capacity = capacity;
        buffer->has_failed = !data;
    }
    return buffer->has_failed ? NULL : buffer->data + buffer->size;
}

static inline void put(Buffer *buffer, const void *data, size_t size) {
    uint8_t *end = size ? reserve(buffer, size) : NULL;
    if (end) memcpy(end, data, size), buffer->size += size;
}

static inline void put_bytes(Buffer *buffer, Bytes bytes) { put(buffer, bytes.at, size_of(bytes)); }
static inline void put_byte(Buffer *buffer, uint8_t byte) { put(buffer, &byte, 1); }
static inline void put_int(Buffer *buffer, int32_t value) { put(buffer, &value, sizeof value); }

static inline int32_t count_of(const Buffer *ints) { return (int32_t)(ints->size / 4); }

static inline void set_int(Buffer *ints, int32_t index, int32_t value) {
    if (index >= 0 && index < count_of(ints)) ((int32_t *)ints->data)[index] = value;
}

/* It lasts until the buffer next grows. */
static inline Bytes part_of(const Buffer *buffer, size_t start, size_t stop) {
    if (start >= stop || stop > buffer->size) return bytes_of("");
    return (Bytes){buffer->data + start, buffer->data + stop};
}
