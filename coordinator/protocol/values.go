package protocol

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
)

// Int is a whole number that may arrive as 4.0, as Godot writes it.
type Int int64

// UnmarshalJSON accepts any JSON number with a whole value that a float holds exactly.
func (n *Int) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) >= 1<<53 {
		// The decoder adds the field's name to an error of this type.
		return &json.UnmarshalTypeError{Value: "another value", Type: reflect.TypeFor[Int]()}
	}
	*n = Int(value)
	return nil
}

// Data is a lobby's or a member's keys and values. A value is a string, a
// number or a bool; in an update, nil deletes its key. Numbers are decoded as
// json.Number, so that they come back exactly as they were set.
type Data map[string]any

// UnmarshalJSON keeps each number's own digits.
func (d *Data) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(d))
}

// String returns the string at key, or "".
func (d Data) String(key string) string {
	s, _ := d[key].(string)
	return s
}

// Number returns the number that arrived at key, or 0.
func (d Data) Number(key string) float64 {
	n, _ := d[key].(json.Number)
	value, _ := n.Float64()
	return value
}

// Bool returns the bool at key, or false.
func (d Data) Bool(key string) bool {
	b, _ := d[key].(bool)
	return b
}
