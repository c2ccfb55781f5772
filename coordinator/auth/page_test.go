package auth_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/musterrig"
)

func TestTheManualsSettingsWork(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(rig.Root(), "docs", "accounts.md"))
	check(t, err)
	t.Setenv("STEAM_KEY", steamKey)
	t.Setenv("BACKEND_SECRET", studioSecret)
	config := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1]
	here := desk{t: t, url: musterrig.InProcess(t, musterrig.Options{Config: string(config)}).URL}
	here.refuses(protocol.Forbidden, "use guest or steam or oidc or custom", "register", fields{"game": "arena"})
	request := sign(t, jwt.SigningMethodHS256, "", []byte(studioSecret), fields{"aud": "arena", "sub": "1"})
	request["game"] = "arena"
	equal(t, "hello", helloCloses(t, here.url, fields{"token": here.session("custom", request).Token, "build": "1.3"}), protocol.CloseWrongBuild)
}
