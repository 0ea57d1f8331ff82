package network

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// AppendMAC appends the text of a macaddr or a macaddr8.
func AppendMAC(dst, stored []byte) []byte {
	for i := range stored {
		if i > 0 {
			dst = append(dst, ':')
		}
		dst = hex.AppendEncode(dst, stored[i:i+1])
	}
	return dst
}

const spaces = " \t\n\v\f\r"

var (
	macGroups = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\w{12}|\w{6}[:-]\w{6}|\w{4}\.\w{4}\.\w{4}|\w{4}-\w{4}-\w{4})$`)
	})
	mac8Groups = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((\w\w:?)+|(\w\w-?)+|(\w\w\.?)+)$`)
	})
	withoutSeparators = strings.NewReplacer(":", "", "-", "", ".", "")
)

// ParseMAC reads a macaddr, or returns nil.
func ParseMAC(text string) (address []byte) {
	text = strings.Trim(text, spaces)
	if macGroups().MatchString(text) {
		return decodeDigits(text)
	}
	for _, separator := range []string{":", "-"} {
		if parts := strings.Split(text, separator); len(parts) == 6 {
			for _, part := range parts {
				n, err := strconv.ParseUint(part, 16, 8)
				if err != nil {
					return nil
				}
				address = append(address, byte(n))
			}
			return address
		}
	}
	return nil
}

// ParseMAC8 reads a macaddr8, or returns nil.
func ParseMAC8(text string) []byte {
	text = strings.Trim(text, spaces)
	if !mac8Groups().MatchString(text) {
		return nil
	}
	return Widen(decodeDigits(text))
}

func decodeDigits(text string) []byte {
	address, err := hex.DecodeString(withoutSeparators.Replace(text))
	if err != nil {
		return nil
	}
	return address
}

// Widen returns the macaddr8 for an address of 6 or 8 bytes, or nil for any other.
func Widen(address []byte) []byte {
	switch len(address) {
	case 6:
		return slices.Concat(address[:3], []byte{0xFF, 0xFE}, address[3:])
	case 8:
		return slices.Clone(address)
	}
	return nil
}
