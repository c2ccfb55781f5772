package redis

import (
	"strings"
	"testing"
)

func FuzzURL(f *testing.F) {
	f.Add("redis://user:", "", "host:6379/2?pool_size=8")
	f.Add("redis://:", "/#?", "a:26379?master=main&addr=b:26379")
	f.Add("redis://:", "%", "[::1]?cluster=true")
	f.Fuzz(func(t *testing.T, start, more, rest string) {
		const password = "Zq8xWv3k"
		if !strings.HasPrefix(start, "redis:") || strings.Contains(start+more+rest, password) {
			return // TLS options would open whatever file they name
		}
		if _, err := parseURL(start + password + more + "@" + rest); err != nil && strings.Contains(err.Error(), password) {
			t.Errorf("the password shows in: %v", err)
		}
	})
}
