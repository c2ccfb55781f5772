package muster_test

import (
	"net/http"
	"testing"

	"github.com/muster-net/muster/coordinator/protocol"
)

func TestAPlayerWhomTheOperatorRemovesOrBansStaysAway(t *testing.T) {
	t.Parallel()
	server := serve(t)
	url := server.URL
	for action, code := range map[string]int{"kick": protocol.CloseKicked, "ban": protocol.CloseBanned} {
		p := connect(t, url, action)
		if status, body := server.Admin(http.MethodPost, "/admin/v1/players/"+p.id+"/"+action+"?game="+game, "{}"); status >= 300 {
			t.Fatalf("%d %s", status, body)
		}
		wantClosed(t, p, code)
	}
}
