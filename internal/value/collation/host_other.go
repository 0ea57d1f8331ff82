//go:build !cgo || !linux

package collation

import "errors"

func openLibc(string) (hostLocale, error) {
	return nil, errors.New("this build of pgsift cannot use glibc's locales")
}

func openICU(Spec) (hostLocale, error) { return nil, errors.New("this build of pgsift cannot use ICU") }
