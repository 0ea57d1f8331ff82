package cli

import "github.com/pgsift/pgsift/internal/storage/image"

// checkTempDir keeps temporary files out of every cluster.
func checkTempDir(path string) error {
	return image.TempFolder("", image.Options{}).Veto(path)
}
