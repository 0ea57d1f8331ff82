package collation

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Library is the C library that a cluster's libc collations came from.
type Library uint8

// The libraries.
const (
	Glibc Library = iota
	// Musl is Alpine's. It takes any name for a locale, and all of them are C.UTF-8.
	Musl
	// OtherLibrary is that of Windows, macOS or a BSD, or one that cannot be told.
	OtherLibrary
)

// System is what a database's catalogs tell of its C library.
type System struct {
	Library Library
	// Version is what some libc collation has recorded, or "".
	Version string
}

// Evidence gathers the signs of a database's C library. No catalog names it, but they differ in what they leave:
//
//	                 versions that are recorded   locales that initdb imports
//	glibc            2.36                         those of `locale -a`, at least C.UTF-8
//	musl             none                         none, for want of that command
//	FreeBSD          41.0                         many
//	macOS, OpenBSD   none                         many
//	Windows          1539.5,1539.5, or none       many, but none before PostgreSQL 16
//
// PostgreSQL 14 records no version for a database's own locale, and no release does for C.UTF-8.
type Evidence struct {
	version                  string
	importedC, importedOther bool
	unlikePOSIX              bool
}

var posixName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Za-z]{1,3}(_[A-Za-z0-9]+)?|POSIX)(\.[A-Za-z][-\w]*)?(@\w+)?$`)
})

// Add notes a libc locale: a database's own, or a collation's. imported says that initdb made the collation.
func (e *Evidence) Add(locale, version string, imported bool) {
	switch {
	case IsCLocale(locale):
	case version != "":
		if e.version == "" {
			e.version = version
		}
	case imported && isCodePointLocale(locale):
		e.importedC = true
	case imported:
		e.importedOther = true
	case !posixName().MatchString(locale):
		e.unlikePOSIX = true
	}
}

// Settled reports whether no more locales could change the verdict.
func (e *Evidence) Settled() bool { return e.version != "" }

// System gives the verdict. That of Musl rests on what is absent, so the caller should look for signs against it.
func (e *Evidence) System() System {
	major, _, _ := strings.Cut(e.version, ".")
	switch {
	case len(major) == 1:
		return System{Glibc, e.version}
	case e.version != "" || e.importedOther || e.unlikePOSIX && !e.importedC:
		return System{OtherLibrary, e.version}
	case e.importedC:
		return System{Library: Glibc}
	}
	return System{Library: Musl}
}

// glibcMinor returns 36 for "2.36" and "2.36.9000".
func glibcMinor(version string) (minor int, isGlibc bool) {
	rest, isGlibc := strings.CutPrefix(version, "2.")
	digits, _, _ := strings.Cut(rest, ".")
	minor, err := strconv.Atoi(digits)
	return minor, isGlibc && err == nil
}

// mayOrderCodePointsApart reports whether two versions of glibc are known not to have the same C.UTF-8.
func mayOrderCodePointsApart(a, b string) bool {
	// Earlier ones have each distribution's own definition.
	const firstWithCUTF8 = 35
	minorA, knownA := glibcMinor(a)
	minorB, knownB := glibcMinor(b)
	return knownA && knownB && minorA != minorB && min(minorA, minorB) < firstWithCUTF8
}
