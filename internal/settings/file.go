package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// readFile takes from a YAML file every key that is not set yet.
func (s *Settings) readFile(path string, text []byte) error {
	// Text pasted from a web page has no-break spaces, which YAML takes for letters.
	if utf8.Valid(text) {
		text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, more yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return syntaxError(err)
	}
	if err := decoder.Decode(&more); err == nil && !isNull(more.Content[0]) {
		return fmt.Errorf("line %d: a second document begins; keep all settings in one", more.Line)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return syntaxError(err)
	}
	root := document.Content[0]
	if isNull(root) {
		return nil
	}
	// The library refuses aliases that loop or explode, which decode relies on.
	if err := root.Decode(new(any)); err != nil {
		return syntaxError(err)
	}
	for key := range slices.Chunk(root.Content, 2) {
		for _, secret := range secretKeys {
			if fold(key[0].Value) == fold(secret) {
				return fmt.Errorf("line %d: secrets stay out of this file; set %s or %[2]s_FILE", key[0].Line, variable(secret))
			}
		}
	}
	return eachField(root, reflect.ValueOf(s).Elem(), "", func(key string, line int, node *yaml.Node, field reflect.Value) error {
		if s.sources[key] != "" {
			// An overridden key must still be right, or the file breaks when the override goes.
			return decode(node, reflect.New(field.Type()).Elem(), key)
		}
		s.sources[key] = fmt.Sprintf("%s: line %d: %s", path, line, key)
		return decode(node, field, key)
	})
}

func syntaxError(err error) error {
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(several.Errors[0])
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(message, "UTF-"), strings.Contains(message, "control characters"):
		return fmt.Errorf("%s; save the file as UTF-8 text", message)
	case strings.Contains(message, "tab character"), strings.Contains(message, "cannot start any token"):
		message += "; indent with spaces, not tabs, and quote a value that begins with @, % or `"
	case strings.Contains(message, "mapping values are not allowed"), strings.Contains(message, "expected"):
		message += "; check the indentation and the colons of this line and those next to it"
	}
	if !strings.HasPrefix(message, "line ") {
		// The library leaves out the number of the first line.
		message = "line 1: " + message
	}
	return errors.New(message)
}

// YAML is the settings in force, as a file that gives them again, without secrets.
func (s *Settings) YAML() ([]byte, error) {
	shown := *s
	shown.Auth = s.Auth.WithDefaults()
	shown.RelayLimits = s.RelayLimits.WithDefaults()
	shown.Games = slices.Clone(s.Games)
	for i, game := range s.Games {
		shown.Games[i].Queues = nil
		for _, queue := range game.Queues {
			shown.Games[i].Queues = append(shown.Games[i].Queues, queue.Resolved())
		}
	}
	shown.Redis = Redact(s.Redis)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&shown); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// Redact hides the passwords in a URL.
func Redact(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "(not a URL)"
	}
	query := parsed.Query()
	for name := range query {
		if strings.Contains(name, "password") {
			query.Set(name, "xxxxx")
			parsed.RawQuery = query.Encode()
		}
	}
	return parsed.Redacted()
}
