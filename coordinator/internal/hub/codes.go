package hub

import (
	"crypto/rand"
	"encoding/hex"
	"math/big"
	"strings"
	"unicode"
)

const (
	// codeAlphabet lacks 0, 1, I, L and O, which people mistake for each other.
	codeAlphabet = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
	codeLength   = 6
)

var codeSpace = new(big.Int).Exp(big.NewInt(int64(len(codeAlphabet))), big.NewInt(codeLength), nil)

func newCode() string {
	random, _ := rand.Int(rand.Reader, codeSpace) // the reader cannot fail
	n := random.Int64()
	var code [codeLength]byte
	for i := range code {
		code[i] = codeAlphabet[n%int64(len(codeAlphabet))]
		n /= int64(len(codeAlphabet))
	}
	return string(code[:])
}

// CleanCode is a join code as it was meant, whatever its case and whatever
// spaces, dashes or invisible marks came with it.
func CleanCode(typed string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Pd, unicode.Cf) {
			return -1
		}
		return unicode.ToUpper(r)
	}, typed)
}

func newSeed() string {
	var seed [16]byte
	_, _ = rand.Read(seed[:])
	return hex.EncodeToString(seed[:])
}
