package settings

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// decode sets target from a node. It walks the tree itself, and leaves only single
// values to the library, so that every error has its line and its key's path.
func decode(node *yaml.Node, target reflect.Value, path string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if isNull(node) {
		// An empty list or text is none. An empty number would lift a limit unseen.
		if target.CanInt() || target.CanUint() || target.CanFloat() || target.Kind() == reflect.Bool {
			return at(node, path, "has no value; give it one, or remove the line to get the default")
		}
		return nil
	}
	if node.Kind == yaml.ScalarNode {
		node.Value = strings.TrimSpace(node.Value)
	}
	switch own := target.Addr().Interface().(type) {
	case yaml.Unmarshaler:
		if node.Kind == yaml.MappingNode && target.Kind() == reflect.Struct && len(fieldsOf(target)) > 0 {
			if err := decodeStruct(node, reflect.New(target.Type()).Elem(), path); err != nil {
				return err
			}
		}
		if err := node.Decode(own); err != nil {
			return at(node, path, "is not valid: %s", linePrefix.ReplaceAllString(err.Error(), ""))
		}
		return nil
	case encoding.TextUnmarshaler:
		if node.Kind != yaml.ScalarNode {
			return at(node, path, "must be a single value")
		}
		if err := own.UnmarshalText([]byte(node.Value)); err != nil {
			return at(node, path+":", "%s", err)
		}
		return nil
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return decode(node, target.Elem(), path)
	case reflect.Struct:
		return decodeStruct(node, target, path)
	case reflect.Slice:
		return decodeList(node, target, path)
	case reflect.Map:
		return decodeMap(node, target, path)
	}
	if target.Kind() != reflect.Interface && target.Kind() != reflect.String && node.Kind == yaml.ScalarNode {
		// Quotes and spaces do not stop 5 from being a number.
		node = &yaml.Node{Kind: yaml.ScalarNode, Value: node.Value, Line: node.Line}
	}
	// The library would round 2.5 to a whole number.
	rounds := target.CanInt() && node.ShortTag() == "!!float"
	if rounds || node.Decode(target.Addr().Interface()) != nil {
		if node.Kind != yaml.ScalarNode {
			return at(node, path, "must be %s, not a list or a block of keys", describe(target.Type()))
		}
		return at(node, path+":", "%q must be %s", node.Value, describe(target.Type()))
	}
	return nil
}

var linePrefix = regexp.MustCompile(`^(yaml: unmarshal errors:\s+)?(line \d+: )?`)

func decodeStruct(node *yaml.Node, target reflect.Value, path string) error {
	return eachField(node, target, path, func(key string, _ int, value *yaml.Node, field reflect.Value) error {
		return decode(value, field, path+"."+key)
	})
}

// decodeList also takes "a, b", as a flag does.
func decodeList(node *yaml.Node, target reflect.Value, path string) error {
	items := node.Content
	switch node.Kind {
	case yaml.MappingNode:
		return at(node, path, `must be a list; begin each entry with "- "`)
	case yaml.ScalarNode:
		for item := range strings.SplitSeq(node.Value, ",") {
			items = append(items, &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(item), Line: node.Line})
		}
	}
	items = slices.DeleteFunc(slices.Clone(items), isNull)
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(item, target.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeMap(node *yaml.Node, target reflect.Value, path string) error {
	if node.Kind != yaml.MappingNode {
		return at(node, path, `must be a block of "key: value" lines`)
	}
	target.Set(reflect.MakeMap(target.Type()))
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
		if err := errors.Join(decode(pair[0], key, path), decode(pair[1], value, path+"."+pair[0].Value)); err != nil {
			return err
		}
		target.SetMapIndex(key, value)
	}
	return nil
}

// eachField visits the field of target that each key of a block names.
func eachField(node *yaml.Node, target reflect.Value, path string, visit func(key string, line int, value *yaml.Node, field reflect.Value) error) error {
	if node.Kind != yaml.MappingNode {
		return at(node, cmp.Or(path, "the file"), `must be a block of "key: value" lines, with a space after each colon`)
	}
	fields := fieldsOf(target)
	keys := slices.Sorted(maps.Keys(fields))
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		written := fold(pair[0].Value)
		key := slices.MinFunc(keys, func(a, b string) int {
			return levenshtein.ComputeDistance(written, fold(a)) - levenshtein.ComputeDistance(written, fold(b))
		})
		if fold(key) != written {
			where := ""
			if path != "" {
				where = " in " + path
			}
			return at(pair[0], "unknown key", "%q%s; the nearest is %q", pair[0].Value, where, key)
		}
		if seen[key] != 0 {
			return at(pair[0], key, "is already set on line %d; keep one", seen[key])
		}
		seen[key] = pair[0].Line
		// A type that reads itself must find the key as it spells it.
		pair[0].Value = key
		if err := visit(key, pair[0].Line, pair[1], fields[key]); err != nil {
			return err
		}
	}
	return nil
}

// fieldsOf maps a struct's keys to its fields.
func fieldsOf(target reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, value := range target.Fields() {
		if strings.Contains(field.Tag.Get("yaml"), ",inline") {
			maps.Copy(fields, fieldsOf(value))
		} else if key := yamlKey(field); field.IsExported() && key != "-" {
			fields[key] = value
		}
	}
	return fields
}

func yamlKey(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	return cmp.Or(key, strings.ToLower(field.Name))
}

// fold makes admin-listen, admin_listen and AdminListen one key.
func fold(key string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(strings.TrimSpace(key)))
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// at is an error about a node. One from the environment has no line.
func at(node *yaml.Node, subject, format string, args ...any) error {
	if node.Line > 0 {
		subject = fmt.Sprintf("line %d: %s", node.Line, subject)
	}
	return errors.New(subject + " " + fmt.Sprintf(format, args...))
}

func describe(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return "a duration with its unit, such as 30s, 5m or 24h"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "a single value"
	case t.Kind() == reflect.Float64, t.Kind() == reflect.Float32:
		return "a number, such as 2.5"
	}
	return "a whole number, in digits alone"
}
