//go:build !linux

package spill

import "os"

func createNameless(folder string) (*os.File, error) { return createAndUnlink(folder) }
