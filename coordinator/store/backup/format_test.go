package backup

import (
	"bytes"
	"compress/gzip"
	"testing"
)

func FuzzCheck(f *testing.F) {
	f.Add("muster-backup 1\n", []byte(`{"taken":"2030-01-01T00:00:00Z"}`+"\n"+`{"game":"g","kind":"k","id":"aWQ=","value":""}`+"\n"))
	f.Fuzz(func(t *testing.T, first string, lines []byte) {
		file := bytes.NewBufferString(first)
		zipped, _ := gzip.NewWriterLevel(file, gzip.NoCompression)
		_, _ = zipped.Write(lines)
		_ = zipped.Close()
		_, _ = Check(bytes.NewReader(file.Bytes()))
		if _, err := Check(bytes.NewReader(file.Bytes()[:file.Len()-1])); err == nil {
			t.Error("a backup without its last byte passes for whole")
		}
	})
}
