//go:build linux

package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/cable"
	"github.com/muster-net/muster/internal/rig/certrig"
	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/rig/natlab"
	"github.com/muster-net/muster/internal/rig/wire"
)

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// Each example changes only where it asks the reader to: in its name and certificate.
func TestTheProxyExamplesCarryAPlayer(t *testing.T) {
	t.Parallel()
	for program, prepare := range map[string]func(t *testing.T, dir, name string) (args []string, rootFile string){
		"nginx": func(t *testing.T, dir, name string) ([]string, string) {
			authority := certrig.New(t)
			cert, key := authority.Issue(name, time.Now().AddDate(0, 3, 0))
			const live = "/etc/letsencrypt/live/play.example.com/"
			example := strings.NewReplacer(live+"fullchain.pem", cert, live+"privkey.pem", key, "play.example.com", name).Replace(read(t, "deploy/nginx.conf"))
			main := "daemon off; master_process off; user root; pid nginx.pid; events {}\nhttp { access_log off; client_body_temp_path body; proxy_temp_path proxy;\n" + example + "}"
			return []string{"-p", dir, "-e", "stderr", "-c", write(t, dir, "nginx.conf", main)}, authority.RootFile
		},
		"caddy": func(t *testing.T, dir, name string) ([]string, string) {
			main := "{\nlocal_certs\nskip_install_trust\n}\n" + strings.ReplaceAll(read(t, "deploy/Caddyfile"), "play.example.com", name)
			return []string{"run", "--config", write(t, dir, "Caddyfile", main)}, filepath.Join(dir, ".local/share/caddy/pki/authorities/local/root.crt")
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			lab, dir := natlab.New(t), t.TempDir()
			server, home := lab.Server(), lab.Player(natlab.PortRestricted)
			name := server.IP.String()
			musterrig.StartWith(t, musterrig.Options{Prefix: server.Enter(), Args: []string{
				"--listen", "127.0.0.1:7780", "--trusted-proxies", "127.0.0.1", "--relay-listen", name + ":3478",
			}})
			args, rootFile := prepare(t, dir, name)
			proxy := exec.CommandContext(t.Context(), rig.Need(t, program), args...)
			proxy.Env, proxy.Stderr = []string{"HOME=" + dir}, t.Output()
			must(t, server.Start(proxy))
			t.Cleanup(func() { _ = proxy.Wait() })

			curl := func(path string, args ...string) string {
				out, _ := home.CombinedOutput(exec.Command(rig.Need(t, "curl"), append(args, "-s", "--noproxy", "*", "--cacert", rootFile, "https://"+name+path)...))
				return string(out)
			}
			rig.Eventually(t, program+" serves", func() bool { return strings.Contains(curl("/readyz"), `"ok"`) })
			result := musterrig.Run(t, musterrig.Options{Prefix: home.Enter(), Env: []string{"SSL_CERT_FILE=" + rootFile}, Args: []string{"doctor", "--server", "https://" + name}})
			if result.Code != 0 || !strings.Contains(result.Stdout, "ok    websocket") {
				t.Errorf("%+v", result)
			}

			// A real host sends it. A refusal would come in mid-upload, where curl may lose it.
			direct := cable.Between(wire.Listen(), server.DialContext, "127.0.0.1:7780")
			defer direct.Close()
			host := wire.Guest(t, direct.URL, "Ada")
			lobby := host.Lobby("lobby.create", nil)
			world, bearer := strings.Repeat("x", protocol.MaxHostEscrow), "Authorization: Bearer "+host.Session.Token
			path := fmt.Sprintf("/v1/lobbies/%s/escrow/host?term=%d", lobby.ID, lobby.Term)
			if reply := curl(path, "-H", bearer, "-T", write(t, dir, "world", world), "-w", "%{http_code} %{errormsg}"); reply != "204 " {
				t.Fatalf("the largest escrow does not reach Muster: %s", reply)
			}
			if reply := curl(path, "-H", bearer); reply != world {
				t.Errorf("%d bytes of it came back: %.200s", len(reply), reply)
			}
		})
	}
}
