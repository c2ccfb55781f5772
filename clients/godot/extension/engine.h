// What the Go side may ask of Godot. Pointers are Godot's own: an Object, or the
// arguments and result of a virtual call.
#include <stdint.h>

void engine_register(const char *name, const char *parent);
void engine_unregister(const char *name);
void *engine_new(const char *class_name);

// These give UTF-8 that the caller frees.
char *engine_read_string(void *string);
char *engine_read_dictionary_as_json(void *dictionary);

void engine_return_string(void *result, const char *text);
void engine_return_reference(void *result, void *object);

// A signal's arguments are first, then number unless it is negative, then last.
void engine_emit(void *object, const char *signal, const char *first, int64_t number, const char *last);
void engine_warn(const char *text);
