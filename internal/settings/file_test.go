package settings

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzFile(f *testing.F) {
	sample, err := os.ReadFile("testdata/muster.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(sample))
	f.Add("max-escrow: 1.5GiB\ntrusted-proxies: 10.0.0.0/8, ::1\ngames: [&a {id: a, queues: [{team_size: {min: 1}}]}, *a]")
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text string) (games int, listen string, ok bool) {
			s := Settings{sources: map[string]string{}}
			if s.readFile("muster.yaml", []byte(text)) != nil {
				return 0, "", false
			}
			return len(s.Games), s.Listen, true
		}
		games, listen, ok := read(text)
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		games2, listen2, ok2 := read("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))
		if plain, windows := []any{games, listen, ok}, []any{games2, listen2, ok2}; !reflect.DeepEqual(plain, windows) {
			t.Errorf("%v, but %v as Notepad saves it", plain, windows)
		}
	})
}
