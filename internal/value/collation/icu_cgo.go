//go:build cgo && linux

package collation

/*
#cgo LDFLAGS: -ldl
#cgo noescape icu_compare
#cgo nocallback icu_compare
#cgo noescape icu_key
#cgo nocallback icu_key
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

// ICU is found when it is needed, so each of its functions is called through a pointer.
// A status above zero is a failure.
typedef uint16_t unit;

static void *icu_open(void *f, const char *locale, int *status) {
	return ((void *(*)(const char *, int *))f)(locale, status);
}
static void *icu_open_rules(void *f, const unit *rules, int32_t length, int *status) {
	enum { default_normalization = -1, tertiary = 2 };
	return ((void *(*)(const unit *, int32_t, int, int, void *, int *))f)(rules, length, default_normalization, tertiary, NULL, status);
}
static const unit *icu_rules(void *f, void *collator, int32_t *length) {
	return ((const unit *(*)(void *, int32_t *))f)(collator, length);
}
static void icu_version(void *get, void *print, void *collator, char *text) {
	uint8_t version[4];
	((void (*)(void *, uint8_t *))get)(collator, version);
	((void (*)(const uint8_t *, char *))print)(version, text);
}
static int icu_compare(void *f, void *collator, const char *both, int32_t first, int32_t second) {
	int status = 0;
	return ((int (*)(void *, const char *, int32_t, const char *, int32_t, int *))f)(collator, both, first, both + first, second, &status);
}
static int32_t icu_key(void *f, void *collator, const unit *text, int32_t length, char *key, int32_t room) {
	return ((int32_t (*)(void *, const unit *, int32_t, char *, int32_t))f)(collator, text, length, key, room);
}
static int32_t icu_case(void *f, unit *to, int32_t room, const unit *text, int32_t length, const char *locale, int *status) {
	return ((int32_t (*)(unit *, int32_t, const unit *, int32_t, const char *, int *))f)(to, room, text, length, locale, status);
}
static int32_t icu_title(void *f, unit *to, int32_t room, const unit *text, int32_t length, const char *locale, int *status) {
	return ((int32_t (*)(unit *, int32_t, const unit *, int32_t, void *, const char *, int *))f)(to, room, text, length, NULL, locale, status);
}
static int32_t icu_map(void *f, int32_t c) { return ((int32_t (*)(int32_t))f)(c); }
static int icu_test(void *f, int32_t c) { return ((int8_t (*)(int32_t))f)(c); }
*/
import "C"

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/pgsift/pgsift/internal/value/encoding"
)

// The major versions of ICU that are looked for. Older ones ignore a locale's attributes.
const (
	newestICU = 99
	oldestICU = 55
)

// icuLocale is a collator, with the functions of the library that it came from.
type icuLocale struct {
	name, collatorVersion string
	encoding              *encoding.Encoding
	collator              unsafe.Pointer

	strcoll, sortKey, toLower, toUpper unsafe.Pointer
	caseText                           [titleCase + 1]unsafe.Pointer
	classes                            [len(classNames)]unsafe.Pointer
}

// openICU prefers, of the host's ICU libraries, the one that the cluster ran with, and then the newest.
func openICU(spec Spec) (best hostLocale, err error) {
	err = errors.New("this host has no ICU library (libicui18n)")
	for major := newestICU; major >= oldestICU; major-- {
		library := loadLibrary("libicui18n.so." + strconv.Itoa(major))
		if library == nil {
			continue
		}
		var locale *icuLocale
		locale, err = newICULocale(&icuLibrary{handle: library, major: major}, spec)
		switch {
		case err != nil:
		case locale.collatorVersion == spec.Version:
			return locale, nil
		case best == nil:
			best = locale
		}
	}
	if best == nil {
		return nil, err
	}
	return best, nil
}

// loadLibrary returns nil if there is no such library. One that is loaded stays so.
func loadLibrary(name string) unsafe.Pointer {
	return C.dlopen(terminated(name), C.RTLD_LAZY|C.RTLD_LOCAL)
}

// icuLibrary keeps its first error.
type icuLibrary struct {
	handle unsafe.Pointer
	major  int
	err    error
}

// function finds a symbol, to which most builds of ICU add their version.
func (l *icuLibrary) function(name string) unsafe.Pointer {
	for _, symbol := range [...]string{name + "_" + strconv.Itoa(l.major), name} {
		if found := C.dlsym(l.handle, terminated(symbol)); found != nil {
			return found
		}
	}
	if l.err == nil {
		l.err = fmt.Errorf("this host's ICU %d lacks %s", l.major, name)
	}
	return nil
}

func newICULocale(library *icuLibrary, spec Spec) (*icuLocale, error) {
	f := library.function
	l := &icuLocale{
		name: spec.Locale, encoding: spec.Encoding,
		strcoll: f("ucol_strcollUTF8"), sortKey: f("ucol_getSortKey"), toLower: f("u_tolower"), toUpper: f("u_toupper"),
		caseText: [...]unsafe.Pointer{lowerCase: f("u_strToLower"), upperCase: f("u_strToUpper"), titleCase: f("u_strToTitle")},
	}
	for class, name := range classNames {
		l.classes[class] = f("u_is" + name)
	}
	open, getRules, openRules := f("ucol_open"), f("ucol_getRules"), f("ucol_openRules")
	getVersion, printVersion := f("ucol_getVersion"), f("u_versionToString")
	if library.err != nil {
		return nil, library.err
	}
	var status C.int
	l.collator = C.icu_open(open, terminated(l.name), &status)
	if status > 0 {
		return nil, fmt.Errorf("this host's ICU %d cannot open locale %q", library.major, l.name)
	}
	// The recorded version is the locale's own, whatever rules are added to it.
	var version [32]C.char
	C.icu_version(getVersion, printVersion, l.collator, &version[0])
	l.collatorVersion = C.GoString(&version[0])
	if spec.Rules != "" {
		var length C.int32_t
		standard := C.icu_rules(getRules, l.collator, &length)
		rules := appendUTF16(append([]C.unit{}, unsafe.Slice(standard, length)...), l.appendUTF8(nil, []byte(spec.Rules)))
		l.collator = C.icu_open_rules(openRules, &rules[0], C.int32_t(len(rules)), &status)
		if status > 0 {
			return nil, fmt.Errorf("this host's ICU %d does not take its rules", library.major)
		}
	}
	return l, nil
}

func (l *icuLocale) version() string { return l.collatorVersion }

// appendUTF8 reads a byte that its encoding leaves undefined as ICU does: as that control character.
func (l *icuLocale) appendUTF8(dst, text []byte) []byte {
	if l.encoding.IsIdentity() {
		return append(dst, text...)
	}
	for i, b := range text {
		r, defined := l.encoding.Rune(text[i : i+1])
		if !defined {
			r = rune(b)
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

func appendUTF16(dst []C.unit, text []byte) []C.unit {
	for _, r := range string(text) {
		if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
			dst = append(dst, C.unit(high), C.unit(low))
		} else {
			dst = append(dst, C.unit(r))
		}
	}
	return dst
}

func (l *icuLocale) compare(a, b []byte) int {
	var stack [stackBytes]byte
	first := l.appendUTF8(stack[:0], a)
	both := l.appendUTF8(first, b)
	return int(C.icu_compare(l.strcoll, l.collator, chars(both), C.int32_t(len(first)), C.int32_t(len(both)-len(first))))
}

func (l *icuLocale) appendKey(dst, text []byte) []byte {
	var byteStack [stackBytes]byte
	var unitStack [stackBytes]C.unit
	units := appendUTF16(unitStack[:0], l.appendUTF8(byteStack[:0], text))
	return appendSized(dst, func(room []byte) int {
		return int(C.icu_key(l.sortKey, l.collator, unsafe.SliceData(units), C.int32_t(len(units)), chars(room), C.int32_t(len(room))))
	})
}

func (l *icuLocale) has(class Class, r rune) bool {
	return C.icu_test(l.classes[class], C.int32_t(r)) != 0
}

func (l *icuLocale) changeCase(r rune, to letterCase) rune {
	if to == lowerCase {
		return rune(C.icu_map(l.toLower, C.int32_t(r)))
	}
	return rune(C.icu_map(l.toUpper, C.int32_t(r)))
}

func (l *icuLocale) appendCased(dst, text []byte, to letterCase) ([]byte, error) {
	units, name := appendUTF16(make([]C.unit, 0, len(text)+1), text), terminated(l.name)
	source, length := unsafe.SliceData(units), C.int32_t(len(units))
	var status C.int
	cased := appendSized(make([]C.unit, 0, len(units)+1), func(room []C.unit) int {
		status = 0
		if to == titleCase {
			return int(C.icu_title(l.caseText[to], &room[0], C.int32_t(len(room)), source, length, name, &status))
		}
		return int(C.icu_case(l.caseText[to], &room[0], C.int32_t(len(room)), source, length, name, &status))
	})
	if status > 0 {
		return nil, fmt.Errorf("ICU failed with status %d", status)
	}
	return append(dst, string(utf16.Decode(unsafe.Slice((*uint16)(unsafe.SliceData(cased)), len(cased))))...), nil
}
