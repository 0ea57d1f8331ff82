//go:build !linux

package outfile

import (
	"errors"
	"os"
)

func createUnnamed(string) *os.File { return nil }

func giveName(*os.File, string) error { return errors.ErrUnsupported }

func startWriteback(*os.File, int64, int64) {}
