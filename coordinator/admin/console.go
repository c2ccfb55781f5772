package admin

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed console
var console embed.FS

// Console serves the console's files, at the root of the admin port. They hold
// nothing secret: the page asks for the token, and sends it to the API.
func Console() http.Handler {
	files, _ := fs.Sub(console, "console")
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		server.ServeHTTP(w, r)
	})
}
