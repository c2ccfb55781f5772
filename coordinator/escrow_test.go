package coordinator_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/muster-net/muster/coordinator"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/internal/rig/nodes"
	"github.com/muster-net/muster/internal/rig/wire"
)

// escrow puts a blob, or gets one if that is nil. It returns the body or the error's code.
func escrow(t *testing.T, n *nodes.Node, p *wire.Player, l protocol.Lobby, which string, blob []byte) string {
	t.Helper()
	method := "PUT"
	if blob == nil {
		method = "GET"
	}
	status, body := wire.HTTP(t, method, fmt.Sprintf("%s/v1/lobbies/%s/escrow/%s", n.URL, l.ID, which), p.Session.Token, blob)
	if status >= 300 {
		return string(wire.As[protocol.Failure](t, body).Error.Code)
	}
	return string(body)
}

func storedBlobs(t *testing.T, n *nodes.Node) (blobs [][]byte) {
	t.Helper()
	err := n.Store.Scan(t.Context(), "test", "escrow", func(r store.Record) error {
		blob, err := r.Value.MarshalBinary()
		blobs = append(blobs, blob)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return blobs
}

func TestEscrowIsForItsOwnerAlone(t *testing.T) {
	nodes.BothStores(t, func(t *testing.T, a, b *nodes.Node) {
		ada, bo, l := pair(t, a, b, nil)
		eve := wire.Guest(t, b.URL, "Eve")
		for _, step := range []struct {
			who        *wire.Player
			which      string
			blob, want string
		}{
			{ada, "host", "", "not_found"},
			{ada, "host", "the world", "bad_request"},
			{ada, "host?term=2", "the world", "stale_term"},
			{ada, "host?term=1.0", "the world", ""},
			{ada, "me", "Ada's hand", ""},
			{bo, "host?term=1", "a forgery", "not_owner"},
			{bo, "host", "", "not_owner"},
			{bo, "me", "", "not_found"},
			{bo, ada.ID, "", "not_found"},
			{eve, "me", "a squatter", "not_member"},
		} {
			var blob []byte
			if step.blob != "" {
				blob = []byte(step.blob)
			}
			equal(t, fmt.Sprint(step.who.Name, " ", step.which, " ", step.blob), escrow(t, b, step.who, l, step.which, blob), step.want)
		}
		for _, blob := range storedBlobs(t, a) {
			if bytes.Contains(blob, []byte("world")) || bytes.Contains(blob, []byte("hand")) {
				t.Errorf("the store holds %q unsealed", blob)
			}
		}

		ada.Must("lobby.leave", in(l))
		equal(t, "what the heir loads", escrow(t, a, bo, l, "host", nil), "the world")
		ada.Must("lobby.join", in(l))
		equal(t, "the old host's write", escrow(t, a, ada, l, "host?term=1", []byte("stale")), "stale_term")
		equal(t, "the old host's own", escrow(t, a, ada, l, "me", nil), "Ada's hand")

		equal(t, "blobs", len(storedBlobs(t, a)), 2)
		bo.Must("lobby.close", in(l))
		equal(t, "blobs after closing", len(storedBlobs(t, a)), 0)
	})
}

func TestEscrowHasLimitsAndABudget(t *testing.T) {
	t.Parallel()
	n := nodes.Alone(t, budgets(coordinator.Budgets{EscrowBytes: 4<<20 + 400<<10}))
	ada, bo, l := pair(t, n, n, nil)
	for which, most := range map[string]int{"host?term=1": 4 << 20, "me": 256 << 10} {
		equal(t, which+" at its limit", escrow(t, n, ada, l, which, make([]byte, most)), "")
		equal(t, which+" over it", escrow(t, n, ada, l, which, make([]byte, most+1)), "too_large")
		equal(t, which+" afterwards", len(escrow(t, n, ada, l, which, nil)), most)
	}
	equal(t, "past the budget", escrow(t, n, bo, l, "me", make([]byte, 256<<10)), "unavailable")
	equal(t, "a save that grows nothing", escrow(t, n, ada, l, "me", []byte("less")), "")
	equal(t, "within the budget again", escrow(t, n, bo, l, "me", make([]byte, 256<<10)), "")
}
