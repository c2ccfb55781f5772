package js_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/muster-net/muster/clients/js"
)

func get(path, tag string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", tag)
	js.Site().ServeHTTP(reply, request)
	return reply
}

func TestTheSDKIsServedToAnyOriginAndRevalidated(t *testing.T) {
	reply := get("/sdk/muster.js", "")
	header := reply.Header()
	if reply.Code != http.StatusOK || header.Get("Access-Control-Allow-Origin") != "*" || !strings.HasPrefix(header.Get("Content-Type"), "text/javascript") {
		t.Fatalf("got %d with %v", reply.Code, header)
	}
	if again := get("/sdk/muster.js", header.Get("ETag")); again.Code != http.StatusNotModified {
		t.Errorf("an unchanged file got %d", again.Code)
	}
	for _, path := range []string{"/sdk/", "/sdk/nothing.js", "/site.go"} {
		if code := get(path, "").Code; code != http.StatusNotFound {
			t.Errorf("%s got %d", path, code)
		}
	}
}
