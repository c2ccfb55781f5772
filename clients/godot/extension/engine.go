// Command extension is a GDExtension that puts pion behind Godot's WebRTC classes,
// which on desktops have nothing behind them. It offers negotiated data channels
// and knows nothing of lobbies or links. build.sh makes the library. It imports
// only pion.
package main

/*
#include <stdlib.h>
#include "engine.h"
*/
import "C"

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

func main() {}

// The values of Godot's Error that are used here.
const (
	success     = 0
	failed      = 1
	unavailable = 2
)

// object is the address of one of Godot's.
type object = unsafe.Pointer

type instance interface{ close() }

type class struct {
	parent string
	make   func(object) instance
}

type method struct {
	class, name string
	run         func(instance, call)
}

var (
	classes = map[string]class{}
	// methods holds the virtual methods. Godot knows each by its index plus one.
	methods []method
	// instances maps an object to its instance. Each is used by one thread at a time.
	instances sync.Map
)

// define adds a class, from an init function.
func define[T instance](name, parent string, make func(object) T, virtuals map[string]func(T, call)) {
	classes[name] = class{parent, func(o object) instance { return make(o) }}
	for virtual, run := range virtuals {
		methods = append(methods, method{name, virtual, func(self instance, c call) { run(self.(T), c) }})
	}
}

//export registerClasses
func registerClasses() {
	for name, class := range classes {
		C.engine_register(C.CString(name), C.CString(class.parent))
	}
}

//export unregisterClasses
func unregisterClasses() {
	var text texts
	defer text.free()
	for name := range classes {
		C.engine_unregister(text.of(name))
	}
}

//export instanceCreated
func instanceCreated(class *C.char, o unsafe.Pointer) {
	instances.Store(o, classes[C.GoString(class)].make(o))
}

//export instanceFreed
func instanceFreed(o unsafe.Pointer) {
	if self, known := instances.LoadAndDelete(o); known {
		self.(instance).close()
	}
}

//export findMethod
func findMethod(class, name *C.char) C.uintptr_t {
	className, methodName := C.GoString(class), C.GoString(name)
	return C.uintptr_t(1 + slices.IndexFunc(methods, func(m method) bool { return m.class == className && m.name == methodName }))
}

//export callMethod
func callMethod(o unsafe.Pointer, number C.uintptr_t, arguments *unsafe.Pointer, result unsafe.Pointer) {
	if self, known := instances.Load(o); known {
		methods[number-1].run(self.(instance), call{arguments, result})
	}
}

// texts lends strings to C.
type texts []*C.char

func (t *texts) of(s string) *C.char {
	*t = append(*t, C.CString(s))
	return (*t)[len(*t)-1]
}

func (t *texts) free() {
	for _, text := range *t {
		C.free(unsafe.Pointer(text))
	}
}

func take(text *C.char) string {
	defer C.free(unsafe.Pointer(text))
	return C.GoString(text)
}

// call is one call of a virtual method.
type call struct {
	arguments *unsafe.Pointer
	result    unsafe.Pointer
}

func (c call) argument(i int) unsafe.Pointer { return unsafe.Slice(c.arguments, i+1)[i] }
func (c call) number(i int) int              { return int(*(*int64)(c.argument(i))) }
func (c call) text(i int) string             { return take(C.engine_read_string(c.argument(i))) }

func (c call) dictionary(i int, into any) error {
	return json.NewDecoder(strings.NewReader(take(C.engine_read_dictionary_as_json(c.argument(i))))).Decode(into)
}

// packet is the buffer of _put_packet, which is Godot's again when the call returns.
func (c call) packet() []byte { return unsafe.Slice(*(**byte)(c.argument(0)), c.number(1)) }

// lendPacket answers _get_packet with a copy that must outlive the call.
func (c call) lendPacket(packet []byte) loan {
	buffer := C.CBytes(packet)
	**(**unsafe.Pointer)(c.argument(0)), **(**int32)(c.argument(1)) = buffer, int32(len(packet))
	return loan{buffer}
}

type loan struct{ buffer unsafe.Pointer }

func (l *loan) end() {
	C.free(l.buffer)
	l.buffer = nil
}

func (c call) returnNumber(n int) { *(*int64)(c.result) = int64(n) }
func (c call) returnBool(b bool)  { *(*bool)(c.result) = b }

func (c call) returnText(s string) {
	var text texts
	defer text.free()
	C.engine_return_string(c.result, text.of(s))
}

// returnError also shows the cause, for which Godot's Error has no room.
func (c call) returnError(err error) {
	if c.returnNumber(success); err != nil {
		warn(err)
		c.returnNumber(failed)
	}
}

// returnNew gives Godot a new object of a class defined here.
func (c call) returnNew(class string) instance {
	var text texts
	defer text.free()
	o := C.engine_new(text.of(class))
	C.engine_return_reference(c.result, o)
	self, _ := instances.Load(o)
	return self.(instance)
}

// noNumber leaves a signal's middle argument out.
const noNumber = -1

func emit(o object, signal, first string, number int, last string) {
	var text texts
	defer text.free()
	C.engine_emit(o, text.of(signal), text.of(first), C.int64_t(number), text.of(last))
}

func warn(err error) {
	var text texts
	defer text.free()
	C.engine_warn(text.of("Muster: " + err.Error()))
}
