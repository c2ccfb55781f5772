// Package js serves the browser SDK and its sample game from the binary. It
// imports nothing else of Muster.
package js

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed src duel paint
var files embed.FS

// policy lets the sample load only its own files. The SDK's timers run in a blob: Worker.
const policy = "default-src 'self'; worker-src blob:; connect-src 'self' ws: wss:; base-uri 'none'; form-action 'none'"

// types are stated, because Windows' registry can call a script text/plain.
var types = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Site serves the SDK under /sdk/, to any origin, the sample game at /, and the
// lockstep example at /paint/.
func Site() http.Handler {
	mux := http.NewServeMux()
	for folder, prefix := range map[string]string{"src": "/sdk", "duel": "", "paint": "/paint"} {
		// Reading embedded files cannot fail.
		_ = fs.WalkDir(files, folder, func(name string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() {
				content, _ := files.ReadFile(name)
				route := prefix + strings.Replace(strings.TrimPrefix(name, folder), "index.html", "{$}", 1)
				mux.Handle("GET "+route, file(types[path.Ext(name)], content))
			}
			return nil
		})
	}
	return mux
}

// file is revalidated on each use, so that a page never mixes the modules of two releases.
func file(contentType string, content []byte) http.HandlerFunc {
	tag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(content))
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", contentType)
		header.Set("ETag", tag)
		header.Set("Cache-Control", "no-cache")
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}
