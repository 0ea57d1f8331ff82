// Package network implements PostgreSQL's inet, cidr, macaddr and macaddr8.
//
// A stored inet or cidr is a byte for the family, a byte for the length of the
// mask, and the 4 or 16 bytes of the address. A stored MAC address is its bytes.
package network

import (
	"bytes"
	"cmp"
	"net/netip"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	family4    = 2
	family6    = 3
	headerSize = 2
)

// Sound reports whether stored is an inet or a cidr. All other functions assume that.
func Sound(stored []byte) bool {
	is4 := len(stored) == headerSize+4 && stored[0] == family4
	is6 := len(stored) == headerSize+16 && stored[0] == family6
	return (is4 || is6) && int(stored[1]) <= 8*(len(stored)-headerSize)
}

// Load returns an address with the length of its mask.
func Load(stored []byte) netip.Prefix {
	address, _ := netip.AddrFromSlice(stored[headerSize:])
	return netip.PrefixFrom(address, int(stored[1]))
}

// AppendStored is the inverse of Load.
func AppendStored(dst []byte, p netip.Prefix) []byte {
	family := byte(family6)
	if p.Addr().Is4() {
		family = family4
	}
	return append(append(dst, family, byte(p.Bits())), p.Addr().AsSlice()...)
}

// AppendHost appends the address without its mask.
func AppendHost(dst, stored []byte) []byte {
	address := stored[headerSize:]
	// PostgreSQL also writes the obsolete IPv4-compatible addresses with dots.
	if len(address) == 16 && len(bytes.TrimLeft(address[:12], "\x00")) == 0 && address[12]|address[13] != 0 {
		return netip.AddrFrom4([4]byte(address[12:])).AppendTo(append(dst, "::"...))
	}
	return Load(stored).Addr().AppendTo(dst)
}

// AppendWithMask appends the text of a cidr, or of an inet that is cast to text.
func AppendWithMask(dst, stored []byte) []byte {
	return strconv.AppendInt(append(AppendHost(dst, stored), '/'), int64(stored[1]), 10)
}

// AppendInet appends the text of an inet, which has no mask if it is one host.
func AppendInet(dst, stored []byte) []byte {
	if Load(stored).IsSingleIP() {
		return AppendHost(dst, stored)
	}
	return AppendWithMask(dst, stored)
}

// Compare orders by family, by the network that both masks cover, by mask, and then by address.
func Compare(a, b []byte) int {
	x, y := Load(a), Load(b)
	common := min(x.Bits(), y.Bits())
	return cmp.Or(
		netip.PrefixFrom(x.Addr(), common).Masked().Addr().Compare(netip.PrefixFrom(y.Addr(), common).Masked().Addr()),
		cmp.Compare(x.Bits(), y.Bits()),
		x.Addr().Compare(y.Addr()),
	)
}

// Parse returns the stored form of an inet, or of a cidr.
func Parse(text string, isCIDR bool) ([]byte, error) {
	name := "inet"
	if isCIDR {
		name = "cidr"
		if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
			return nil, sqlstate.Unsupported("a cidr in hexadecimal")
		}
	}
	var p netip.Prefix
	switch {
	case !strings.Contains(text, ":"):
		p = parseDotted(text, isCIDR)
	case strings.Contains(text, "/"):
		p, _ = netip.ParsePrefix(text)
	case !strings.Contains(text, "%"):
		address, _ := netip.ParseAddr(text)
		p = netip.PrefixFrom(address, address.BitLen())
	}
	if !p.IsValid() {
		return nil, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, name, text)
	}
	if isCIDR && p != p.Masked() {
		return nil, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `invalid cidr value: "%s"`, text).
			WithDetail("Value has bits set to right of mask.")
	}
	return AppendStored(nil, p), nil
}

// parseDotted reads an IPv4 address, whose last bytes may be left out where the mask tells their meaning.
func parseDotted(text string, isCIDR bool) netip.Prefix {
	dotted, mask, hasMask := strings.Cut(text, "/")
	if !isCIDR {
		dotted = strings.TrimSuffix(dotted, ".")
	}
	var address [4]byte
	given := 0
	for part := range strings.SplitSeq(dotted, ".") {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || given == len(address) {
			return netip.Prefix{}
		}
		address[given] = byte(n)
		given++
	}
	bits := 32
	if hasMask {
		n, err := strconv.ParseUint(mask, 10, 8)
		bits = int(n)
		if err != nil {
			return netip.Prefix{}
		}
	} else if isCIDR {
		bits = classfulMask(address[0], given)
	}
	if !isCIDR && bits/8 > given {
		return netip.Prefix{}
	}
	return netip.PrefixFrom(netip.AddrFrom4(address), bits)
}

// classfulMask returns the mask of an address's class, widened to the bytes that were given.
func classfulMask(first byte, given int) int {
	size := 1
	switch {
	case first >= 240:
		size = 4
	case first == 224 && given == 1:
		return 4
	case first >= 224:
	case first >= 192:
		size = 3
	case first >= 128:
		size = 2
	}
	return 8 * max(size, given)
}

// AppendBinary appends the protocol's form.
func AppendBinary(dst, stored []byte, isCIDR bool) []byte {
	flag := byte(0)
	if isCIDR {
		flag = 1
	}
	return append(append(dst, stored[0], stored[1], flag, byte(len(stored)-headerSize)), stored[headerSize:]...)
}

// ParseBinary is the inverse of AppendBinary. It returns nil if sent is not valid.
func ParseBinary(sent []byte, isCIDR bool) []byte {
	const sentHeader = 4
	if len(sent) < sentHeader || int(sent[3]) != len(sent)-sentHeader {
		return nil
	}
	stored := append([]byte{sent[0], sent[1]}, sent[sentHeader:]...)
	if !Sound(stored) || isCIDR && Load(stored) != Load(stored).Masked() {
		return nil
	}
	return stored
}
