package doctor

import (
	"net/netip"
	"strings"
	"testing"
	"time"
)

func TestTheServerIsUnderstoodAsPeopleTypeIt(t *testing.T) {
	for _, typed := range []string{"https://play.example.com", " HTTPS://Play.Example.com/ \r\n", "wss://play.example.com/v1/ws", "https://play.example.com/#lobby"} {
		if got, err := parseServer(typed); err != nil || got.String() != "https://play.example.com" {
			t.Errorf("%q: %v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"", "play.example.com", "127.0.0.1:7780", "localhost:7780", "ftp://play.example.com", "https://ada:hunter2@play.example.com"} {
		if _, err := parseServer(typed); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", typed, err)
		}
	}
}

func TestASlowRoundTripIsNotAWrongClock(t *testing.T) {
	sent := time.Now()
	received := sent.Add(30 * time.Second)
	for theirs, want := range map[time.Duration]string{
		0: "agrees", 30 * time.Second: "agrees", -9 * time.Second: "agrees",
		-time.Minute: "1m0s behind", 45 * time.Second: "15s ahead of",
	} {
		if f := clock(sent, received, sent.Add(theirs)); !strings.Contains(f.saw, want) || (f.verdict == ok) != (want == "agrees") {
			t.Errorf("%s: %+v", theirs, f)
		}
	}
}

func TestOnlyAnAddressThatCannotBeThePlayersIsAFailure(t *testing.T) {
	ip := netip.MustParseAddr
	for _, c := range []struct {
		where, local, relay, mapped, overTCP string
		want                                 verdict
	}{
		{"at home", "192.168.1.5", "203.0.113.7", "198.51.100.9", "198.51.100.9", ok},
		{"on the relay's LAN", "192.168.1.5", "192.168.1.2", "192.168.1.5", "192.168.1.5", ok},
		{"compose on a laptop", "127.0.0.1", "127.0.0.1", "172.18.0.1", "172.18.0.1", note},
		{"Docker Desktop on a LAN", "192.168.1.5", "192.168.1.2", "172.18.0.1", "172.18.0.1", warn},
		{"behind the relay's own router", "10.0.0.4", "203.0.113.7", "203.0.113.7", "203.0.113.7", warn},
		{"a UDP proxy beside the relay", "192.168.1.5", "203.0.113.7", "203.0.113.7", "198.51.100.9", fail},
		{"Docker's proxy", "192.168.1.5", "203.0.113.7", "172.17.0.1", "172.17.0.1", fail},
	} {
		if f := seenAs(&probe{local: ip(c.local), remote: ip(c.relay), mapped: ip(c.mapped)}, ip(c.overTCP)); f.verdict != c.want {
			t.Errorf("%s: %+v", c.where, f)
		}
	}
}

func TestAServersWordsCannotDriveTheTerminal(t *testing.T) {
	var out strings.Builder
	(&report{out: &out}).add("http", finding{fail, "a\x1b[2Jb", "c\nok    turn udp", strings.Repeat("d", 1<<20)})
	if text := out.String(); strings.Contains(text, "\x1b") || strings.Count(text, "\n") != 3 || len(text) > 1000 {
		t.Errorf("%.1000q", text)
	}
}
