//go:build !cgo || !linux

package collation

import "errors"

// hostLocale has no values in this build: hostVersion fails before one is opened.
type hostLocale struct{}

func hostVersion() (string, error) {
	return "", errors.New("this build of pgsift cannot use glibc's locales")
}

func openLocale(string) *hostLocale { return nil }

func (*hostLocale) compare(_, _ []byte) int { return 0 }

func (*hostLocale) changeCase(r rune, _ bool) rune { return r }
