package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// toJSON gives "" for a value that JSON cannot hold.
func toJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

var unescapeKey = strings.NewReplacer("~1", "/", "~0", "~")

// lookUp gives a negative error, or 0.
func lookUp(text, path *C.const_char) (value any, status C.int32_t) {
	decoder := json.NewDecoder(strings.NewReader(str(text)))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil, C.MUSTER_ERR_ARGUMENT
	}
	for _, step := range strings.FieldsFunc(str(path), func(r rune) bool { return r == '/' }) {
		found := false
		switch parent := value.(type) {
		case fields:
			value, found = parent[unescapeKey.Replace(step)]
		case []any:
			i, err := strconv.Atoi(step)
			if found = err == nil && i >= 0 && i < len(parent); found {
				value = parent[i]
			}
		}
		if !found {
			return nil, C.MUSTER_ERR_NOT_FOUND
		}
	}
	return value, 0
}

// fill acts as snprintf does, but never cuts a character in two.
func fill(buffer *C.char, size C.size_t, text string) C.int32_t {
	if buffer != nil && size > 0 {
		n := int(min(C.size_t(len(text)), size-1))
		for n > 0 && n < len(text) && !utf8.RuneStart(text[n]) {
			n--
		}
		copy(unsafe.Slice((*byte)(unsafe.Pointer(buffer)), n+1), text[:n]+"\x00")
	}
	return C.int32_t(len(text))
}

//export muster_json_get
func muster_json_get(text, path *C.const_char, buffer *C.char, size C.size_t) C.int32_t {
	value, status := lookUp(text, path)
	if status < 0 {
		fill(buffer, size, "")
		return status
	}
	if s, isString := value.(string); isString {
		return fill(buffer, size, s)
	}
	return fill(buffer, size, toJSON(value))
}

//export muster_json_count
func muster_json_count(text, path *C.const_char) C.int32_t {
	value, status := lookUp(text, path)
	switch value := value.(type) {
	case fields:
		return C.int32_t(len(value))
	case []any:
		return C.int32_t(len(value))
	}
	return status
}

//export muster_json_key
func muster_json_key(text, path *C.const_char, index C.int32_t, buffer *C.char, size C.size_t) C.int32_t {
	value, status := lookUp(text, path)
	object, _ := value.(fields)
	if index < 0 || int(index) >= len(object) {
		fill(buffer, size, "")
		return cmp.Or(status, C.MUSTER_ERR_NOT_FOUND)
	}
	return fill(buffer, size, slices.Sorted(maps.Keys(object))[index])
}

//export muster_json_quote
func muster_json_quote(text *C.const_char, buffer *C.char, size C.size_t) C.int32_t {
	return fill(buffer, size, toJSON(str(text)))
}
