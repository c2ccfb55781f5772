package settings

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// Switch is on or off.
type Switch bool

// UnmarshalText also takes the words that YAML tools rewrite on and off to.
func (s *Switch) UnmarshalText(text []byte) error {
	switch word := strings.ToLower(strings.TrimSpace(string(text))); word {
	case "on", "true", "yes":
		*s = true
	case "off", "false", "no":
		*s = false
	default:
		return fmt.Errorf("%q must be on or off", word)
	}
	return nil
}

// MarshalText writes on or off.
func (s Switch) MarshalText() ([]byte, error) {
	if s {
		return []byte("on"), nil
	}
	return []byte("off"), nil
}

// IP is an address, or none.
type IP netip.Addr

// UnmarshalText reads an address.
func (a *IP) UnmarshalText(text []byte) error {
	address, err := netip.ParseAddr(strings.TrimSpace(string(text)))
	if err != nil {
		return fmt.Errorf("%q must be an IP address such as 203.0.113.7, with no name or port", text)
	}
	*a = IP(address.Unmap())
	return nil
}

// MarshalText writes the address.
func (a IP) MarshalText() ([]byte, error) { return netip.Addr(a).MarshalText() }

// IsZero reports whether there is no address.
func (a IP) IsZero() bool { return !netip.Addr(a).IsValid() }

// Network is a CIDR, or one address.
type Network netip.Prefix

// UnmarshalText reads a CIDR or an address.
func (n *Network) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	if address, err := netip.ParseAddr(written); err == nil {
		*n = Network(netip.PrefixFrom(address, address.BitLen()))
		return nil
	}
	prefix, err := netip.ParsePrefix(written)
	if err != nil {
		return fmt.Errorf("%q must be an address, or a network such as 10.0.0.0/8", written)
	}
	*n = Network(prefix.Masked())
	return nil
}

// MarshalText writes the CIDR.
func (n Network) MarshalText() ([]byte, error) { return netip.Prefix(n).MarshalText() }

// PortRange runs from First to Last, both included. The zero value is no range.
type PortRange struct{ First, Last uint16 }

// UnmarshalText reads FIRST-LAST.
func (r *PortRange) UnmarshalText(text []byte) error {
	from, to, _ := strings.Cut(string(text), "-")
	first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 16)
	last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
	if firstErr != nil || lastErr != nil || first == 0 || last < first {
		return fmt.Errorf("%q must be a rising range of ports such as 50000-50999", text)
	}
	*r = PortRange{uint16(first), uint16(last)}
	return nil
}

// MarshalText writes FIRST-LAST.
func (r PortRange) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d-%d", r.First, r.Last), nil
}

// Size is a number of bytes.
type Size int64

type unit struct {
	name  string
	bytes Size
}

var (
	units = []unit{
		{"TiB", 1 << 40}, {"TB", 1e12}, {"GiB", 1 << 30}, {"GB", 1e9},
		{"MiB", 1 << 20}, {"MB", 1e6}, {"KiB", 1 << 10}, {"kB", 1e3}, {"B", 1}, {"", 1},
	}
	sizeForm = regexp.MustCompile(`^\s*(\d+(?:\.\d{1,2})?)\s*(\pL*)\s*$`)
)

// UnmarshalText reads a number with an optional unit. Three digits after a point
// are refused, since half the world means thousands by them.
func (s *Size) UnmarshalText(text []byte) error {
	if parts := sizeForm.FindStringSubmatch(string(text)); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64)
		for _, unit := range units {
			if bytes := number * float64(unit.bytes); strings.EqualFold(parts[2], unit.name) && bytes < 1<<62 {
				*s = Size(bytes)
				return nil
			}
		}
	}
	return fmt.Errorf("%q must be a size in bytes such as 512KiB, 20MB or 1GiB", text)
}

// MarshalText writes the size in the largest unit that divides it.
func (s Size) MarshalText() ([]byte, error) {
	for _, unit := range units {
		if s >= unit.bytes && s%unit.bytes == 0 {
			return fmt.Appendf(nil, "%d%s", s/unit.bytes, unit.name), nil
		}
	}
	return []byte("0"), nil
}
