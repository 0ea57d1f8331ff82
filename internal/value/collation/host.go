package collation

import (
	"errors"
	"fmt"
	"strings"
)

// hostLocale is a locale of one of the host's libraries. It is safe for many goroutines.
// Texts are in the database's encoding. They are copied, for C must never fault on a mapped file.
type hostLocale interface {
	// version is what PostgreSQL would record for the locale on this host.
	version() string
	compare(a, b []byte) int
	// appendKey appends the library's sort key.
	appendKey(dst, text []byte) []byte
	// has and changeCase take a Unicode character.
	has(class Class, r rune) bool
	changeCase(r rune, to letterCase) rune
}

// textCaser is a hostLocale whose case mappings depend on their context.
type textCaser interface {
	// appendCased takes and appends UTF-8.
	appendCased(dst, text []byte, to letterCase) ([]byte, error)
}

// IsCLocale reports whether a libc locale is the one that knows only ASCII.
func IsCLocale(name string) bool { return name == "C" || name == "POSIX" }

// isCodePointLocale is true of C.UTF-8, whose order is defined, and for which PostgreSQL records no version.
func isCodePointLocale(name string) bool { return strings.HasPrefix(strings.ToUpper(name), "C.") }

var errOtherLibrary = errors.New("its locale is of a C library other than glibc and musl, as on Windows, macOS or a BSD")

func openHost(spec Spec, libcName string) (hostLocale, error) {
	switch {
	case spec.Provider == providerICU && !spec.Encoding.IsUTF8() && spec.Encoding.MaxLength() > 1:
		return nil, fmt.Errorf("ICU has its own conversion from %s", spec.Encoding.Name())
	case spec.RulesUnread:
		return nil, errors.New("its rules are too long")
	case spec.Provider == providerICU:
		return openICU(spec)
	case spec.Provider != Libc:
		return nil, fmt.Errorf("its provider %q is unknown", spec.Provider)
	case spec.isMusl():
		return muslLocale{}, nil
	case spec.System.Library == OtherLibrary && !isCodePointLocale(libcName):
		return nil, errOtherLibrary
	case libcName == "" || strings.ContainsAny(libcName, "/\x00"):
		// An empty name would select the environment's locale, and a slash a file.
		return nil, notInstalled(libcName)
	}
	return openLibc(libcName)
}

func notInstalled(name string) error {
	return fmt.Errorf("locale %q is not installed on this host", name)
}
