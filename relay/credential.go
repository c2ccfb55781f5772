package relay

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"strconv"
	"strings"
	"time"
)

// Issue returns a TURN REST credential, which coturn accepts as well. It starts
// allocations until expires, and keeps them alive for as long as they are used.
//
// Allocations reach one another only within a scope, which may hold no colon.
// Quotas and revocation apply to a user within a scope.
func Issue(secret, scope, user string, expires time.Time) (username, password string) {
	username = strconv.FormatInt(expires.Unix(), 10) + ":" + scope + ":" + user
	return username, passwordOf(secret, username)
}

func passwordOf(secret, username string) string {
	mac := hmac.New(sha1.New, []byte(secret))
	mac.Write([]byte(username))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// holder is whom a credential was issued to.
type holder struct{ scope, user string }

func parseUsername(username string) (who holder, expires time.Time, ok bool) {
	stamp, rest, _ := strings.Cut(username, ":")
	who.scope, who.user, _ = strings.Cut(rest, ":")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	return who, time.Unix(seconds, 0), err == nil && who.scope != ""
}
