package server

import (
	"crypto/subtle"
	"net/http"

	"github.com/muster-net/muster/coordinator/store/backup"
	"github.com/muster-net/muster/internal/settings"
)

// serveBackup answers GET /admin/v1/backup. A node without an admin token refuses everybody.
func (s *Server) serveBackup(w http.ResponseWriter, r *http.Request) {
	token := s.settings.Secrets[settings.AdminToken]
	switch {
	case token == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
		http.Error(w, "send the server's MUSTER_ADMIN_TOKEN as a Bearer token", http.StatusUnauthorized)
	case s.store == nil:
		http.Error(w, "a relay alone has no store; ask a coordinator", http.StatusNotFound)
	default:
		backup.Handler(s.store, []byte(s.settings.Secrets[settings.ClusterSecret]), s.log).ServeHTTP(w, r)
	}
}
