package backup

import (
	"bufio"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// A backup is one line with magic and format, then a gzip stream of JSON lines:
// a header, and the records. gzip's trailer is the checksum and shows that the
// stream is whole, so it is written only after the last record.
const (
	magic   = "muster-backup "
	format  = 1
	maxLine = 64 << 20
)

type header struct {
	Taken       time.Time `json:"taken"`
	Fingerprint string    `json:"secret_fingerprint"`
}

type record struct {
	Game    string    `json:"game"`
	Kind    string    `json:"kind"`
	ID      []byte    `json:"id"` // bytes, since JSON would mend text that is not UTF-8
	Value   []byte    `json:"value"`
	Expires time.Time `json:"expires,omitzero"`
}

// Summary describes a backup.
type Summary struct {
	Taken   time.Time
	Records int
	// Fingerprint is that of the secret of the server that was backed up.
	Fingerprint string
}

// Fingerprint tells one server secret from another without giving it away.
func Fingerprint(secret []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte("muster backup fingerprint"))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// Check reads a backup to its end, and says what is wrong with it, if anything.
func Check(r io.Reader) (Summary, error) {
	return read(r, func(record) error { return nil })
}

func read(r io.Reader, visit func(record) error) (Summary, error) {
	in := bufio.NewReader(r)
	first, _ := in.ReadSlice('\n')
	number, ours := strings.CutPrefix(string(first), magic)
	version, _ := strconv.Atoi(strings.TrimSpace(number))
	if !ours || version < 1 {
		return Summary{}, errors.New("it is not a Muster backup: make one with `muster backup`")
	}
	if version > format {
		return Summary{}, fmt.Errorf("it has backup format %d, and this Muster reads format %d: use the newer Muster that wrote it", version, format)
	}
	unzipped, err := gzip.NewReader(in)
	if err != nil {
		return Summary{}, damaged(err)
	}
	lines := bufio.NewScanner(unzipped)
	lines.Buffer(nil, maxLine)
	lines.Scan()
	var h header
	if err := json.Unmarshal(lines.Bytes(), &h); err != nil {
		return Summary{}, damaged(err)
	}
	summary := Summary{Taken: h.Taken, Fingerprint: h.Fingerprint}
	for ; lines.Scan(); summary.Records++ {
		var rec record
		if err := json.Unmarshal(lines.Bytes(), &rec); err != nil {
			return Summary{}, damaged(err)
		}
		if err := visit(rec); err != nil {
			return Summary{}, err
		}
	}
	if err := lines.Err(); err != nil {
		return Summary{}, damaged(err)
	}
	return summary, nil
}

func damaged(err error) error {
	return fmt.Errorf("the backup is damaged or cut short (%w): copy it again as a binary file, or use another", err)
}
